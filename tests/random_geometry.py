"""Seeded random pipelines on mapped grids and in curved coordinates, with chosen and extrapolated walls. The host takes
every sine that they need, so every back end must give the same bytes."""

from random_pipeline import Generator, render_pipeline

SYSTEMS = ["polar", "axisymmetric", "spherical", "geographic"]


class WithGeometry(Generator):
    def __init__(self, seed, scale):
        super().__init__(seed, scale)
        self.pick = self.random.choice
        self.dimensions = self.pick([1, 2, 2, 2, 3, 3])
        self.axes = "xyz"[: self.dimensions]
        self.kind = self.pick(["stretched", "bent", "curved"] if self.dimensions > 1 else ["stretched", "curved"])
        self.system = self.pick([name for name in SYSTEMS if name != "axisymmetric" or self.dimensions < 3])
        self.periodic = [axis for axis in self.axes if self.chance(0.5) and not self.has_arm(axis)]
        self.points = [
            2 * self.random.randint(6, int([0, 200, 24, 9][self.dimensions] * scale**0.4)) for _ in self.axes
        ]
        self.order = self.pick([2, 2, 4])
        self.staggered = self.kind != "bent" and self.chance(0.3)
        self.has_poles = self.kind == "curved" and self.chance(0.6)
        self.fields = self.names = ["u"] if self.staggered else list(self.fields)
        self.names = list(self.names)

    def has_arm(self, axis):
        return self.kind == "curved" and axis in {"spherical": "xy", "geographic": "y"}.get(self.system, "x")

    def position(self):
        return f"{super().position()}/{9 if self.kind == 'curved' else 1}"

    def rule(self, owner):
        if self.chance(0.2):
            condition = self.pick([f"{self.position()} < 1", "t < 0.025", f"{owner} > 0.7"])
            return f"{condition} ? {super().rule(owner)} : {self.rule(owner)}"
        return f"extrapolate({self.random.randint(0, 2)})" if self.chance(0.15) else super().rule(owner)

    def boundary(self, owner):
        rules = super().boundary(owner)
        return self.rule(owner) if self.has_poles else rules

    def flow(self):
        parts = [f"{self.pick(self.names)} - {self.number()}" for _ in range(max(self.dimensions, self.pick([2, 3])))]
        return f"vec({', '.join(parts)})"

    def stencil(self, operand):
        axis, flow = self.pick(self.axes), self.flow()
        choices = [
            f"laplace({operand})",
            f"d_{axis}({operand})*width_{axis}/9",
            f"d_{axis}{axis}({operand})/99",
            f"diffuse({self.conductivity(self.pick(self.names))}, {operand})",
            f"diffuse_{axis}(0.5, {operand})",
            f"advect({flow}, {operand}, {self.pick([2, 3, 5])})",
            f"div({flow})",
            f"norm({self.pick(['curl', 'laplace', 'graddiv'])}({flow}))/9",
            f"norm(grad({operand}))",
            self.shifted(operand),
        ]
        if self.kind == "stretched":
            choices += [f"upwind_{axis}(u - 0.5, {operand}, 3)", f"backward_{axis}(weno_left_{axis}({operand}), 2)"]
        return self.pick(choices)

    def staggered_change(self, name):
        return f"diffuse(0.1, {name}) - advect(flow, {name}, {self.pick([2, 3])}) - div(flow)"

    def extents(self):
        """Cells of about unit size, so that the steps stay stable."""
        spans = [[0, count] for count in self.points]
        if self.kind != "curved":
            return spans
        turn, start = 360 if self.system == "geographic" else "2*pi", 0 if self.has_poles else 9
        round_trip = [0, turn if self.chance(0.8) else f"{turn}/3"]
        radius = [start, start + 9 * self.points[0]]
        angles = {
            "polar": [radius, round_trip],
            "axisymmetric": [radius],
            "spherical": [radius, [0, "pi"] if self.has_poles else [0.5, 2], round_trip],
            "geographic": [round_trip, [-90, 90] if self.has_poles else [-50, 70]],
        }[self.system]
        return (angles + spans[len(angles) :])[: self.dimensions]

    def shape(self, grid):
        spans = self.extents()
        grid |= {"lower": [span[0] for span in spans], "upper": [span[1] for span in spans]}
        grid["closure"] = self.pick(["mirror", "mirror", "accurate"])
        waves = {a: f"sin(2*pi*({a} - {lo})/({hi} - {lo}))" for a, (lo, hi) in zip(self.axes, spans, strict=True)}
        if self.kind == "curved":
            grid |= {"coordinates": self.system} | ({"radius": 900} if self.system == "geographic" else {})
            grid["location"] = "cell" if self.has_poles else grid["location"]
            grid["map"] = {"x": f"x + 9*{waves['x']}"} if self.has_arm("x") and self.chance(0.5) else {}
        elif self.kind == "stretched":
            grid["map"] = {
                a: f"{self.pick(['', '', '-'])}({a} + {waves[a]})" for a in self.axes if a == "x" or self.chance(0.5)
            }
        else:
            bent = self.random.sample(self.axes, self.random.randint(2, self.dimensions))
            grid["map"] = {
                a: f"{a} + 0.6*{waves[a]}*{waves[bent[n - 1]]} + 0.3*{waves[bent[n - 1]]}" for n, a in enumerate(bent)
            }

    def settings(self):
        made = super().settings()
        self.shape(made["grid"])
        if self.staggered or self.chance(0.4):
            parts = ["random() - 0.5"] * max(self.dimensions, 2)
            change = "0.1*laplace(flow) - advect(flow, flow)"
            flow = {"initial": parts, "boundary": self.pick(["reflect", "dirichlet(0.1)", "neumann(0)"])}
            flow |= {"rate": change} if "rate" in made["fields"]["u"] else {"next": f"flow + dt*({change})"}
            made["fields"]["flow"] = flow | ({"location": "face"} if self.staggered else {})
        if self.kind == "bent":
            place = ", ".join(str(round(self.random.uniform(2, count - 2), 2)) for count in self.points)
            made["monitors"]["probe"] = f"at(u, {place}) + integral(u*delta({place}))"
        return made


def pipeline_with_geometry(seed, scale):
    return render_pipeline(WithGeometry(seed, scale).settings())
