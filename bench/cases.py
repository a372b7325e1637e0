"""The workloads and their variations. On the CPU the grids are smaller, though still far larger than the cache."""

from dataclasses import dataclass

from common import WORKLOADS
from triangles import MESH_PIPELINE, million_triangles

CUBE = "[256,256,256]"


@dataclass(frozen=True)
class Case:
    file: str
    setting: str = ""
    cpu_points: str = ""
    label: str = ""

    @property
    def name(self) -> str:
        return f"{self.file.removeprefix('../')} {self.label or self.setting.split('.')[-1]}".strip()

    @property
    def precision(self) -> str:
        return "single" if '"single"' in (WORKLOADS / f"{self.file}.cfg").read_text() else "double"

    def options(self, backend: str) -> list[str]:
        settings = [self.setting, f"grid.points={self.cpu_points}" if self.cpu_points and backend == "cpu" else ""]
        settings += [f'mesh.file="{million_triangles()}"'] if self.file == MESH_PIPELINE else []
        return ["--backend", backend, *(f"--set={setting}" for setting in settings if setting)]


def correlation(radius: int) -> Case:
    count = 2 * radius + 1
    return Case(
        "correlate", f"parameters.w={[1 / count] * count}", "262144" if radius > 100 else "", f"radius={radius}"
    )


CASES = [
    Case("heat2d", "", "[4096,4096]"),
    Case("heat2d-walls", "", "[4096,4096]"),
    Case("heat2d", "time.method=euler", "[4096,4096]"),
    Case("heat3d", "", CUBE),
    Case("heat3d", "time.method=euler", CUBE),
    *(Case("heat3d", f"grid.order={order}", CUBE) for order in (4, 6, 8)),
    *(Case("flat-ode", f"parameters.d={distance}", "16777216") for distance in (64, 1024, 4096, 65536)),
    Case("gray-scott"),
    Case("brusselator2d", "", "[3072,3072]"),
    Case("box3d", "", CUBE),
    Case("wave3d", "", "[384,384,384]"),
    Case("laplap"),
    Case("hdiff"),
    Case("fast-waves", "", "[512,512,32]"),
    Case("mhd", "", "[96,96,96]"),
    Case("hotspot3d", "", "[256,256,192]"),
    Case("euler3d", "", "[96,96,96]"),
    Case("euler3d-jiang-shu", "", "[96,96,96]"),
    Case("euler3d-jiang-shu", "grid.points=[392,392,392]", "[152,152,152]", "at four times the cells"),
    Case("lbm-d3q19", "", "[192,192,192]"),
    Case("maxwell-yee-graded", "", "[192,192,192]"),
    Case("maxwell-yee", "", "[192,192,192]"),
    Case("elastic3d", "", "[192,192,192]"),
    Case("tti3d", "", "[192,192,192]"),
    Case("navier-stokes-tgv", "", "[128,128,128]"),
    Case("shallow-water-2d", "", "[2048,2048]"),
    Case("cardiac", "", "[2048,1024]"),
    Case("kuramoto-sivashinsky"),
    Case("lorenz-ensemble"),
    Case("poisson3d", "", "[128,128,128]"),
    Case("poisson3d-walls", "", "[128,128,128]"),
    Case("incompressible3d", "", "[128,128,128]"),
    Case("ocean-columns", "", "[256,256,64]"),
    *(correlation(radius) for radius in (1, 32, 1024)),
]
# One for each workload: as it stands, or else its first variation.
PLAIN_CASES = [case for i, case in enumerate(CASES) if all(other.file != case.file for other in CASES[:i])]
