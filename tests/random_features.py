"""Seeded random pipelines that also draw arrays of fields, slabs, data and noise. Those with `normal()` or `noise` use
maths functions, whose last bits depend on the back end."""

import numpy as np
from random_pipeline import Generator, render_pipeline


class WithFeatures(Generator):
    """Each feature adds its own settings, and returns terms for the other fields' changes."""

    def __init__(self, seed, scale, folder, in_rows):
        super().__init__(seed, scale)
        self.folder, self.numbers, self.in_rows = folder, np.random.default_rng(seed), in_rows
        self.pick = self.random.choice

    def point(self):
        """Anywhere, on a point of the grid, or at an end."""
        uppers = self.made["grid"]["upper"]
        return [
            self.pick([round(self.random.uniform(0, upper), 3)] * 4 + [int(upper / 2), 0, upper]) for upper in uppers
        ]

    def place(self):
        return ", ".join(map(str, self.point()))

    def save(self, name, array):
        np.save(self.folder / name, array)
        return {"file": f"{name}.npy"}

    def add_field(self, name, change, **settings):
        evolves = {"rate": change} if self.has_rates and self.chance(0.8) else {"next": f"{name} + dt*({change})"}
        self.made["fields"][name.split("{")[0]] = settings | evolves | self.plain_boundary()

    def plain_boundary(self):
        return {"boundary": self.pick(["dirichlet(0.3)", "neumann(t)", "clamp", "constant(0.2)"])} if self.axes else {}

    def arrays(self):
        self.made["indices"] = {"n": 3} | ({"a": self.dimensions} if self.axes else {})
        self.made["parameters"]["weight"] = [1, 0, self.number()]
        other = "f{mod(n + 1, 3)}"
        if self.dimensions > 1:
            self.made["parameters"]["hop"] = [[self.random.randint(-1, 1) for _ in self.axes] for _ in range(3)]
            other += "[-hop{n}]"
        self.add_field("f{n}", f"({other} + u)*weight{{n}}", over="n", initial="0.2*n + random()")
        return ["sum{n}(weight{n}*f{n})", "max{n}(f{n})", *(["sum{a}(d{a}(f{a}, 2))"] if self.axes else [])]

    def complex_field(self):
        spreading = "0.3j*laplace(psi, 2) + " if self.axes else ""
        self.add_field("psi", f"{spreading}(0.1 - 0.5j)*psi*conj(psi)*psi + u", complex=True, initial="random() + 0.3j")
        return ["re(psi)", "im(psi^2)"]

    def reduced(self, lacking):
        value = "u"
        for axis in lacking:
            value = f"{self.pick(['mean', 'max', 'min', 'sum', 'integral'])}_{axis}({value})"
        return f"{value}/(9 + abs({value}))"

    def fewer_axes(self):
        kept = [axis for axis in self.axes if self.chance(0.5)]
        spreading = f" + d_{kept[0] * 2}(g, 2)" if kept else ""
        self.add_field(
            "g",
            self.reduced([axis for axis in self.axes if axis not in kept]) + spreading,
            axes=kept,
            initial="0.5 + random()",
        )
        return ["g", "g*u", self.shifted("g"), "laplace(g*u)"]

    def region(self):
        axis = self.random.randrange(self.dimensions)
        index, count = "ijk"[axis], f"n{self.axes[axis]}"
        shell = " || ".join(f"{i} < 2 || {i} >= n{x} - 3" for i, x in zip("ijk", self.axes, strict=False))
        ball = " + ".join(f"({x} - 6)^2" for x in self.axes) + " < 17"
        return self.pick([f"{index} < 3 || {index} >= {count} - 4", f"{index} > 2*{count}/3", shell, ball])

    def slabs(self):
        self.add_field(
            "m", f"{self.stencil('u')} - m + {self.shifted('m')}/3", within=self.region(), initial="random()"
        )
        return ["m", "m", self.shifted("m")]

    def confined(self):
        if "1e-40/" not in str(self.made):  # which would divide by zero
            self.made["fields"][self.fields[-1]]["within"] = self.region()
        return []

    def along(self):
        return [self.reduced(self.pick(self.axes)), f"cumulative_{self.pick(self.axes)}(u)/999"]

    def table(self):
        at = sorted({round(self.random.uniform(0, 1.5), 2) for _ in range(7)} | {0.02, 3})
        self.made["functions"] = {"curve": {"at": at, "values": [self.number() for _ in at]}}
        return ["curve(OWN)", "curve(t)*OWN", f"curve({self.position()}/9)"]

    def profile(self):
        position = self.pick(self.axes)
        formula = f"sqrt(abs({position}))/(9 + {position}^2)"
        return [formula, f"laplace(OWN*{formula})", f"OWN*{self.shifted(formula)}"]

    def records(self, shape):
        timings = [
            {"dt": 0.4},
            {"dt": -0.4, "start": 1.2},
            {"dt": 0.013, "repeat": 0.06},
            {"dt": 0.003, "start": 0.02, "repeat": 0.012},
        ]
        return self.save(f"records{len(shape)}-{np.prod(shape)}", self.numbers.random([4, *shape])) | self.pick(timings)

    def sources(self):
        points = [self.point() for _ in range(self.random.randint(1, 6))]
        listed = self.pick([points, self.save("points", np.array(points, float))])
        amount = (
            {"series": self.records([len(points)])}
            if self.chance(0.5)
            else {"value": self.pick(["1 + t", 2, "max(u)"])}
        )
        self.made["sources"] = {"shot": {"points": listed} | amount}
        return ["shot", "shot*OWN", "laplace(shot + OWN)"]

    def deltas(self):
        self.made["monitors"] |= {f"probe{n}": f"at({self.pick(['u', 'u^2'])}, {self.place()})" for n in range(3)}
        return [f"delta({self.place()}) - t*delta({self.place()}) + 2*delta({self.place()})", f"at(u, {self.place()})"]

    def series(self):
        kept = [axis for axis in self.axes if self.chance(0.7) or not self.in_rows]
        shape = [count for axis, count in zip(self.axes, self.points, strict=True) if axis in kept][::-1]
        self.made["fields"]["wind"] = {"series": self.records(shape)} | self.plain_boundary()
        if len(kept) < self.dimensions:
            self.made["fields"]["wind"]["axes"] = kept
        return ["wind", "wind*u", *(["laplace(wind, 2)"] if self.axes else [])]

    def randomness(self):
        field = self.made["fields"]["u"]
        if self.has_rates and "rtol" not in self.made["time"] and self.chance(0.5):
            field["noise"] = self.pick([0.1, "0.2*u"])
        else:
            draw = self.pick(["random()", "random()", "normal()"])
            field["next"] = f"draw = {draw}; {field.get('next', 'u')} + dt*draw*(draw > 0.3)"
        return []

    def after_the_step(self):
        ahead = f"{self.stencil('new(u)')}" if self.axes else "new(u)"
        self.made["fields"]["last"] = {"next": f"ahead = {ahead}; last/2 + ahead*dt"}
        return []

    def receivers(self):
        schedule = self.pick([{"every_steps": 1}, {"every_steps": 2}, {"every": 0.02}, {"every": 0.025}])
        self.made["tasks"]["slope"] = f"d_x(u, 2) + {self.pick(['1', 'x', 't'])}" if not self.staggered else "2*u"
        names = [*self.made["fields"], *["slope"] * self.chance(0.4)]
        output = {"file": "receivers.h5", "points": [self.point() for _ in range(5)], "fields": names} | schedule
        self.made["output"] = [output, *([self.made["output"]] if "output" in self.made else [])]
        return []

    def features(self):
        features = [self.table, self.randomness]
        if not self.staggered:
            features += [self.arrays, self.complex_field, self.series, self.after_the_step]
        if self.axes:
            features += [self.profile, self.sources, self.deltas, self.confined]
        if self.axes and not self.staggered:
            features += [self.slabs, *([self.fewer_axes, self.along] if self.in_rows else [])]
        chosen = self.random.sample(features, min(self.random.randint(2, 4), len(features)))
        return chosen + [self.receivers] * (self.dimensions > 0 and self.chance(0.4))

    def settings(self):
        self.made = super().settings()
        self.has_rates = any("rate" in field for field in self.made["fields"].values())
        changing = [name for name in self.fields if self.made["fields"][name].get("next", "") != "u"]
        for feature in self.features():
            terms, name = feature(), self.pick(changing)
            field = self.made["fields"][name]
            term = self.pick(terms).replace("OWN", name) if terms else None
            if term and "rate" in field:
                field["rate"] += f" + 0.3*({term})"
            elif term and "next" in field:
                field["next"] += f" + dt*({term})"
        return self.made


def pipeline_with_features(seed, scale, folder, in_rows=True):
    """Its files are saved in the folder. Unless `in_rows`, it suits any `grid.storage`."""
    return render_pipeline(WithFeatures(seed, scale, folder, in_rows).settings())
