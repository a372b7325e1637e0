"""What the scripts of the fit share: the pipelines, the file of timings, and the program that they question."""

import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from cases import CASES, Case
from common import WORKLOADS
from triangles import MESH_PIPELINE

Plan = dict[str, Any]
PRECISIONS = ("double", "single")
THROUGH_TABLES = [Case(file, "grid.storage=zcurve") for file in ("laplap", "hdiff", "fast-waves")]
THROUGH_TABLES.append(Case(MESH_PIPELINE))
PROBLEMS: dict[str, tuple[Case, str]] = {
    f"{case.name}, {precision}": (case, precision) for case in [*CASES, *THROUGH_TABLES] for precision in PRECISIONS
}


class Judge:
    """build/judge, on one problem."""

    def __init__(self, program: str, problem: str, backend: str, *options: str) -> None:
        case, precision = PROBLEMS[problem]
        file = str(WORKLOADS / f"{case.file}.cfg")
        words = [program, "plan", file, *case.options(backend), f"--set=precision={precision}", *options]
        self.process = subprocess.Popen(
            words,
            env=os.environ | {"STPIPE_COMPILE_SECONDS": "60"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def __enter__(self) -> "Judge":
        return self

    def __exit__(self, *_: object) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)  # with any compiler that it has started
        self.process.communicate()

    def send(self, *words: object) -> None:
        print(*(json.dumps(w) if isinstance(w, dict) else w for w in words), file=self.process.stdin, flush=True)

    def receive(self, patience: float | None = None) -> Any:
        """None if the command failed."""
        assert self.process.stdout
        if patience and not select.select([self.process.stdout], [], [], patience)[0]:
            raise TimeoutError
        return json.loads(self.process.stdout.readline())

    def ask(self, *words: object, patience: float | None = None) -> Any:
        self.send(*words)
        return self.receive(patience)


def bare(plan: Plan) -> Plan:
    """Its choices alone."""
    groups = [{name: value for name, value in group.items() if name != "predicted"} for group in plan["groups"]]
    return {name: plan[name] for name in ("version", "steps", "share", "parts", "reuse")} | {"groups": groups}
