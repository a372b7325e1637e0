"""Seeded random pipelines. They use only + - * / and sqrt, so every back end must give the same bytes."""

import json
import random

METHODS = ["euler", "heun", "midpoint", "ssprk3", "rk4", "rk38", "williamson3", "carpenter_kennedy4", "rkl2", "rkc2"]
PAIRS = ["heun_euler", "bs32", "dopri5", "cash_karp", "verner65"]
SWITCH = "(abs(t - 0.03) < 0.017)"


def render(value):
    if isinstance(value, dict):
        return "{ " + "".join(f"{name} = {render(member)}; " for name, member in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "(" + ", ".join(map(render, value)) + ")"
    return json.dumps(value)


def render_pipeline(settings):
    return "".join(f"{name} = {render(value)};\n" for name, value in settings.items())


class Generator:
    def __init__(self, seed, scale):
        self.random = random.Random(seed)
        self.dimensions = self.random.choice([0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3])
        self.axes = "xyz"[: self.dimensions]
        self.periodic = [axis for axis in self.axes if self.chance(0.4)]
        self.points = [self.extent(axis, scale) for axis in self.axes]
        self.order = self.random.choice([2, 2, 2, 4, 4, 6, 8][: 7 if self.dimensions < 3 else 5])
        self.fields = ["u", "v", "w"][: self.random.choice([1, 1, 2, 2, 3])]
        self.staggered = self.dimensions > 0 and self.chance(0.15)
        self.names = list(self.fields)

    def chance(self, probability):
        return self.random.random() < probability

    def number(self):
        return round(self.random.uniform(0.2, 1), 3)

    def extent(self, axis, scale):
        if axis in self.periodic and self.chance(0.15):
            return self.random.randint(1, 5)
        largest = {1: 900, 2: 90, 3: 26}[self.dimensions] * scale ** (1 / self.dimensions)
        return self.random.randint(14, int(largest * (1.5 if axis == "x" else 0.8)))

    def position(self):
        return self.random.choice([*self.axes, *(f"{index}/9" for index in "ijk"[: self.dimensions]), "0.5"])

    def datum(self, owner):
        choices = ["0", str(self.number()), f"{self.number()} + sin(3*t)", f"t + {self.position()}/7", SWITCH]
        return self.random.choice([*choices, f"0.1*{owner if self.staggered else self.random.choice(self.fields)}"])

    def rule(self, owner):
        data = self.datum(owner)
        robin = f"robin({self.number()}, {self.number()}, {data})"
        return self.random.choice(
            [f"dirichlet({data})", f"neumann({data})", robin, "clamp", f"constant({data})", "reflect"]
        )

    def boundary(self, owner):
        if self.chance(0.3):
            return self.rule(owner)
        return {f"{axis}_{side}": self.rule(owner) for axis in self.axes for side in ("lower", "upper")}

    def shifted(self, operand):
        radius = 2 if self.dimensions > 1 else self.random.choice([2, 2, 6])
        return f"({operand})[{', '.join(str(self.random.randint(-radius, radius)) for _ in self.axes)}]"

    def conductivity(self, other):
        position = self.position()
        return self.random.choice(
            [f"1 + {other}^2"] * 3 + [f"2 < {position} < 9 ? 0.01 : 1", "0.7", f"t + {position}/99"]
        )

    def stencil(self, operand):
        axis = self.random.choice(self.axes)
        other = self.random.choice(self.names)
        choices = [f"laplace({operand})"] * 3 + [self.shifted(operand)] * 3
        choices += [
            f"d_{axis}({operand})",
            f"d_{axis}{axis}({operand})",
            f"backward_{axis}(mid_{axis}({operand}, 2) * {other}, 2)",
            f"diffuse({self.conductivity(other)}, {operand}, {self.random.choice([2, 2, 4])})",
            f"upwind_{axis}({other} - 0.5, {operand}, {self.random.choice([1, 3, 5])})",
            f"correlate_{axis}({operand}, short)",
        ]
        if self.dimensions > 1:
            choices.append(f"d_xy({operand}, 2)")
        if self.chance(0.3):
            weno = operand + self.random.choice(["", "", ", 1e-6"])
            choices += [f"backward_{axis}(weno_left_{axis}({weno}), 2)", f"weno_right_{axis}({weno})"]
        if self.chance(0.3) and operand in self.fields:
            choices.append(f"correlate_{axis}({operand}, long)")
        return self.random.choice(choices)

    def pointwise(self):
        a, b = self.random.choice(self.names), self.random.choice(self.names)
        return self.random.choice(
            [
                f"{a}*{b}",
                f"{a}/(1 + {b}^2)",
                f"sqrt(1 + {a}^2)",
                f"({a} > {self.number()} ? {b} : -{a})",
                f"min({a}, 0.7) + abs({b} - 1)",
                f"{a}*{self.position()}/5",
                f"{self.random.choice(['cos(t)', SWITCH])}*{a}",
                f"(0.4 < {a} <= {b}) + {a}",
                self.random.choice([f"1e-46*(1e30*{a})*{b}*1e16", f"1e30*{a}/1e45*1e15", f"1e-40/{a}*1e39"]),
                f"mod({a}, 0.37) + floor(2*{b})/8",
            ]
        )

    def term(self):
        if self.chance(0.03):
            return f"{self.random.choice(['mean', 'max', 'rms'])}({self.random.choice(self.names)})"
        if not self.dimensions or self.chance(0.25):
            return self.pointwise()
        return self.stencil(self.pointwise() if self.chance(0.25) else self.random.choice(self.names))

    def change(self, name):
        if self.staggered:
            return self.staggered_change(name)
        return " + ".join(f"{self.number()}*({self.term()})" for _ in range(self.random.randint(1, 3)))

    def staggered_change(self, name):
        """The first field lies on cells, and each other on the faces across one axis."""
        faces = {field: self.axes[index % self.dimensions] for index, field in enumerate(self.fields[1:])}
        if name in faces:
            return f"diffuse(0.3 + x/99, {name}) - backward_{faces[name]}(u) + 0.1*mid_{faces[name]}(u*x)*x"
        return " - ".join(
            [
                f"diffuse(1 + {self.random.choice(['x/9', 'u^2'])}, u)/3",
                *(f"forward_{axis}({field})" for field, axis in faces.items()),
            ]
        )

    def tasks(self):
        tasks = {}
        for name in ["p", "q"][: 0 if self.staggered else self.random.choice([0, 0, 1, 2])]:
            tasks[name] = {"value": self.term() if name == "p" else self.pointwise()}
            if self.dimensions and self.chance(0.6):
                tasks[name].update({"like": "u"} if self.chance(0.4) else {"boundary": self.boundary(name)})
            self.names.append(name)
        return tasks

    def field(self, index, name, has_rates):
        noise = "random()" if self.chance(0.5) else f"mod({self.position()}*7.3 + {self.position()}, 1)"
        field = {"initial": f"{self.number()} + 0.3*{noise}"}
        if self.dimensions:
            field["boundary"] = self.boundary(name)
        if self.staggered:
            field["location"] = [
                "vertex" if index and (index - 1) % self.dimensions == a else "cell" for a in range(self.dimensions)
            ]
        kind = self.random.choice(["rate"] * 6 + ["both"] if has_rates else ["next"])
        if index and self.chance(0.3):
            kind = "fixed" if self.staggered else self.random.choice(["fixed", "copy"])
        if kind in ("rate", "both"):
            field["rate"] = self.change(name)
        if kind in ("next", "both"):
            field["next"] = f"{name} + dt*({self.change(name)})"
        if kind == "copy":
            field["next"] = "u"
        return field

    def method(self):
        if not self.chance(0.15):
            return self.random.choice([*METHODS, "rk4", "euler", *PAIRS[:3]])
        stages = self.random.randint(1, 4)
        weights = [self.random.randint(1, 4) for _ in range(stages)]
        rows = [[self.random.choice([0, 0.25, "1/3"]) for _ in range(row)] for row in range(stages)]
        return {"a": rows, "b": [f"{weight}/{sum(weights)}" for weight in weights]}

    def time(self, has_rates):
        time = {"dt": 0.01, "end": self.random.choice([0.05, 0.075, 0.09])}
        if self.chance(0.1):
            time["stop_when"] = "t > 0.043 && max(u) > -9"
        if self.chance(0.15):
            time["max_dt"] = 0.02
        if has_rates and self.chance(0.2):
            time.update(method=self.random.choice(PAIRS), rtol=1e-4, atol=1e-4, steps=6, end=1)
            time.update({"dt": 0.5} if self.chance(0.6) else {})
            return time
        if self.chance(0.1):
            time["dt"] = "0.02 / (1 + min(max(abs(u)), 2))"
        time["method"] = self.method()
        if time["method"] in ("rkl2", "rkc2"):
            time["stages"] = self.random.randint(2, 5)
        return time

    def settings(self):
        has_rates = self.chance(0.75)
        settings = {"precision": self.random.choice(["double", "double", "single"]), "seed": self.random.randrange(99)}
        if self.dimensions:
            upper = [count * self.random.choice([1, 1, 0.8]) for count in self.points]
            settings["grid"] = {"points": self.points, "upper": upper, "periodic": self.periodic, "order": self.order}
            settings["grid"]["location"] = "vertex" if not self.staggered and self.chance(0.35) else "cell"
        settings["parameters"] = {"short": [0.2, 0.5, 0.3], "long": [self.number() / 9 for _ in range(19)]}
        settings["tasks"] = self.tasks()
        settings["fields"] = {name: self.field(index, name, has_rates) for index, name in enumerate(self.fields)}
        settings["time"] = self.time(has_rates)
        settings["monitors"] = {
            "size": "rms(u)",
            "least": f"min({self.fields[-1]})",
            "total": f"integral({self.names[-1]})",
        }
        if self.chance(0.3):
            settings["output"] = {"every": 0.035}
        return settings


def random_pipeline(seed, scale=1):
    """The text of a pipeline whose grid has about `scale` times the usual number of points."""
    return render_pipeline(Generator(seed, scale).settings())
