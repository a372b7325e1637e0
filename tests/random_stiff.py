"""Seeded random pipelines with implicit parts, solenoidal fields, and stabilised methods that choose their stages."""

from random_pipeline import SWITCH, Generator, render_pipeline

IMEX = ["imex_euler", "ars222", "ars443", "ark324"]


class Stiff(Generator):
    """Each kind adds a field or two of its own, and returns a term for u's rate."""

    def __init__(self, seed, scale):
        super().__init__(seed, scale / 3)
        self.points = [max(count, 4) for count in self.points]
        self.staggered, self.order, self.pick = False, min(self.order, 4), self.random.choice

    def extent(self, axis, scale):
        return self.random.randint(12, 12 + int({1: 300, 2: 60, 3: 9}[self.dimensions] * scale))

    def walls(self):
        rules = ["dirichlet(0.3 + t)", f"neumann({SWITCH})", "robin(1, 2, u)", "reflect", "clamp"]
        return {"boundary": {f"{axis}_{side}": self.pick(rules) for axis in self.axes for side in ("lower", "upper")}}

    def reaction(self):
        speed = self.pick([3, 80, 2000])
        where = {"within": "i > 3"} if self.axes and self.chance(0.2) else {}
        trade = self.pick(["a*b - b/2", "a - b", "a^2 - b/(1 + b^2)", f"min(a, 2)*(1 + {SWITCH}) - b"])
        self.made["fields"] |= {
            "a": {"initial": "0.5 + random()/9", "rate": "u", "implicit": f"-{speed}*({trade})"} | where,
            "b": {"initial": 0.6, "implicit": f"{speed}*({trade}) - b*u^2"},
        }
        return "a*b"

    def mixing(self):
        axis = self.pick(self.axes)
        term = self.pick(
            ["laplace(c)", f"diffuse_{axis}(1 + u^2, c, 2)", f"d_{axis * 2}(c) - c*u^2", "diffuse(1 + x/9, c, 2) + u"]
        )
        self.made["fields"]["c"] = {"initial": "random()", "rate": "u - c", "implicit": f"90*({term})"} | self.walls()
        return "c"

    def flow(self):
        rules = ["dirichlet(0)", "reflect", "neumann(0)"]
        walls = {f"{axis}_{side}": self.pick(rules) for axis in self.axes for side in ("lower", "upper")}
        walls |= {"x_lower": "dirichlet(0.2 + t)", "x_upper": "neumann(0)"} if self.chance(0.4) else {}
        field = {"initial": ["random()"] * self.dimensions, "location": "face", "solenoidal": True, "boundary": walls}
        field |= {"solid": "(x - 6)^2 + (y - 5)^2 < 7"} if self.chance(0.4) else {}
        viscosity = {"implicit": "40*laplace(s)"} if self.made["time"]["method"] in IMEX and self.chance(0.7) else {}
        self.made["fields"] = {
            "s": field | {"rate": f"laplace(s) - advect(s, s, {self.pick([2, 3])}) + face_grad(u)"} | viscosity,
            "u": {"initial": "random()", "rate": "-advect(s, u)", "boundary": "neumann(0)"},
        }
        self.made["grid"]["location"], self.made["tasks"] = "cell", {}
        self.made["monitors"] = {"size": "rms(u)", "push": "rms(pressure(s))"}

    def settings(self):
        self.made = super().settings()
        fields, time = self.made["fields"], self.made["time"]
        fields["u"].setdefault("rate", "-u")
        kind = self.pick(["implicit", "implicit", "stabilised", *["flow"] * 2 * (self.dimensions > 1)])
        time.pop("stages", None)
        time["method"] = self.pick(
            {
                "implicit": IMEX,
                "stabilised": ["rkl2", "rkc2"],
                "flow": [*IMEX, "ssprk3", "williamson3", "rkc2", "bs32"],
            }[kind]
        )
        if "rtol" in time and time["method"] not in ("bs32", "rkc2"):
            time["method"] = "ark324" if time["method"] in IMEX else "rkc2"
        if kind == "flow":
            self.flow()
        elif kind == "stabilised":
            stiff = "900*laplace(c)" if self.axes else "-4000*c"
            fields["c"] = {"initial": "random()", "rate": f"{stiff} + u"} | (self.walls() if self.axes else {})
        else:
            kinds = (
                self.pick([[self.reaction], [self.mixing], [self.reaction, self.mixing]])
                if self.axes
                else [self.reaction]
            )
            fields["u"]["rate"] += "".join(f" + 0.3*({add()})" for add in kinds)
        return self.made


def stiff_pipeline(seed, scale):
    return render_pipeline(Stiff(seed, scale).settings())
