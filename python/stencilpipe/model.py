"""A pipeline as dicts, and the ways to run it."""

import itertools
import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ._progress import Progress
from ._settings import name_text, pipeline_text, value_text, with_inputs_moved
from ._solver import Solver
from ._tables import Table, coordinates_of, importing_xarray, read_receivers, stack
from .errors import Diverged, InputError
from .run import Run, real_number, refuse_name

if TYPE_CHECKING:
    import xarray
    from typing_extensions import Unpack


class Choices(TypedDict, total=False):
    """The keywords of `start`, `solve` and `sweep`."""

    initial: Mapping[str, Any]  # arrays or expressions, in place of the fields' own
    parameters: Mapping[str, Any]
    end: float | str  # either of these replaces both of the model's
    steps: int
    set: Mapping[str, Any]  # any other settings, by their paths
    write: bool  # the model's output files and checkpoint
    progress: bool
    # The rest are the command's options.
    backend: str
    threads: int
    devices: int | Iterable[int]
    blocks: int
    schedule: str
    fuse_stages: int
    fuse_steps: int
    plan: str | os.PathLike[str]
    tune: bool | str
    restart: str | os.PathLike[str]
    force: bool
    trace: str | os.PathLike[str]


OPTIONS = list(Choices.__annotations__)[list(Choices.__annotations__).index("backend") :]


def option_text(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return ("off", "on")[value] if name == "tune" else ("no", "yes")[value]
    return ",".join(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)


def is_array(value: object) -> bool:
    return (hasattr(value, "__array__") or hasattr(value, "__dlpack__")) and not isinstance(value, np.generic)


def copied(settings: Mapping[str, Any]) -> dict[str, Any]:
    return dict(with_inputs_moved(settings, os.path.abspath))


def take_arrays(settings: dict[str, Any]) -> dict[str, Any]:
    """Removes the initial values that are arrays, and leaves a placeholder with as many components."""
    fields = settings.get("fields")
    arrays = {}
    for name, field in fields.items() if isinstance(fields, dict) else ():
        initial = field.get("initial") if isinstance(field, dict) else None
        if is_array(initial):
            arrays[name] = field.pop("initial")
        elif isinstance(initial, list):
            arrays |= {f"{name}_{axis}": item for axis, item in zip("xyz", initial, strict=False) if is_array(item)}
            field["initial"] = [0 if is_array(item) else item for item in initial]
    return arrays


class Model:
    """The groups of a pipeline file, as keywords. They can be edited later: `model["time"]["dt"] = 0.1`."""

    __slots__ = ("settings",)

    def __init__(self, **settings: Any) -> None:
        self.settings = copied(settings)
        self._prepare({}, quiet=True).close()

    def __getitem__(self, name: str) -> Any:
        if name not in self.settings:
            refuse_name("setting", name, self.settings)
        return self.settings[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.settings[name] = value

    def __repr__(self) -> str:
        return f"Model({', '.join(f'{name}={value!r}' for name, value in self.settings.items())})"

    def _settings_for(self, choices: Choices) -> tuple[dict[str, Any], Mapping[str, Any]]:
        settings, initial = copied(self.settings), choices.get("initial", {})
        span = {name: value for name, value in choices.items() if name in ("end", "steps")}
        if span:
            settings["time"] = settings.get("time", {}) | {"end": None, "steps": None} | span
            if span.get("end") == math.inf:
                del settings["time"]["end"]
        arrays = take_arrays(settings)
        for name, value in initial.items():
            if isinstance(value, str):
                if name not in settings.get("fields", {}):
                    refuse_name("field", name, settings.get("fields", {}))
                settings["fields"][name]["initial"] = value
                arrays.pop(name, None)
            elif not hasattr(initial, "data_vars"):
                arrays[name] = value
        return settings, arrays

    def _prepare(self, given: Choices, quiet: bool = False) -> Run:
        """A run that is loaded, and has not started."""
        choices: Any = {name: value for name, value in given.items() if value is not None}
        for name in choices.keys() - Choices.__annotations__.keys():
            refuse_name("option", name, Choices.__annotations__)
        settings, arrays = self._settings_for(choices)
        solver = Solver(quiet)
        options = {"write": bool(choices.get("write")), "read_tasks": True, "keep_receivers": True, "progress": True}
        for name, value in (options | {name: choices[name] for name in OPTIONS if name in choices}).items():
            solver.call("set_option", name.replace("_", "-"), option_text(name, value))
        changes = {f"parameters.{name_text(name)}": value for name, value in choices.get("parameters", {}).items()}
        for path, value in (changes | dict(choices.get("set", {}))).items():
            solver.call("override", f"{path}={value_text(value, path).replace(chr(10), ' ')}")
        solver.call("load_string", pipeline_text(settings))
        run = Run(solver, arrays, choices.get("progress", True))
        if hasattr(choices.get("initial"), "data_vars"):
            run._give(choices["initial"])
        return run

    def start(self, **choices: "Unpack[Choices]") -> Run:
        """Compiles the model, and sets its initial state."""
        return started(self._prepare(choices))

    def plan(self, **choices: "Unpack[Choices]") -> str:
        """What would be fused, and why."""
        with self._prepare(choices) as run:
            return run.plan()

    def solve(
        self,
        *,
        every: float | None = None,
        times: ArrayLike | None = None,
        fields: str | Iterable[str] | None = None,
        **choices: "Unpack[Choices]",
    ) -> "xarray.Dataset":
        """Runs to the end. There is a frame at the start, at each multiple of `every` and at the end; or at `times`."""
        with importing_xarray(), self._prepare(choices) as run:
            quantities = run._quantities(fields)
            goals = frame_times(started(run), every, times)
            coordinates, tables, moments = coordinates_of(run._solver, quantities), [], list[float]()
            with run._showing(run._share):
                for goal in goals:
                    run._solver.call("advance_to", max(goal, run.time))
                    if run.time not in moments[-1:]:
                        tables.append(run._table(quantities, coordinates))
                        moments.append(run.time)
                    if run.finished:
                        break
            table = stack(tables, {"time": np.array(moments)})
            table.include(read_receivers(run._solver))
            steps = run.steps
        return table.dataset({"steps": steps})

    def sweep(
        self,
        values: Mapping[str, ArrayLike],
        *,
        fields: str | Iterable[str] | None = None,
        **choices: "Unpack[Choices]",
    ) -> "xarray.Dataset":
        """The final states for all combinations of some parameters' values. It compiles once, unless they shape the
        kernels."""
        along = {name: np.atleast_1d(each) for name, each in values.items()}
        if not along or any(each.ndim != 1 or not each.size for each in along.values()):
            raise InputError("a sweep needs a list of values for each of one or more parameters")
        cases = [dict(zip(along, case, strict=True)) for case in itertools.product(*along.values())]
        with importing_xarray():
            tables = list(
                self._final_states(cases, fields if isinstance(fields, str | None) else list(fields), choices)
            )
        for table in tables:
            table.include(Table({"time": table.coordinates.pop("time")}))
        return stack(tables, along).dataset({})

    def _final_states(self, cases: list[dict[str, Any]], fields: Any, choices: Choices) -> Iterator[Table]:
        def start(case: dict[str, Any]) -> Run:
            own: Choices = choices | {"parameters": {**(choices.get("parameters") or {}), **case}, "progress": False}
            return self.start(**own)

        done, run = 0, start(cases[0])
        progress = Progress(lambda: (done + run._share()) / len(cases), lambda: run.time)
        try:
            for done, case in enumerate(cases):
                if done and not goes_over_to(run, case):
                    run.close()
                    run = start(case)
                expect_end(run)
                run._solver.listening.on_progress = progress.show if choices.get("progress", True) else None
                quantities = run._quantities(fields)
                run.advance()
                yield run._result(quantities)
        except Diverged as error:
            raise Diverged(f"with {', '.join(f'{k} = {v}' for k, v in cases[done].items())}: {error}") from None
        finally:
            progress.clear()
            run.close()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a pipeline file. Initial values that are arrays go beside it, as NAME-FIELD.npy."""
        from ._arrays import fitted

        path = Path(path).absolute()
        settings = copied(self.settings)
        with self._prepare({}, quiet=True) as run:
            for name, field in settings.get("fields", {}).items():
                is_list = isinstance(field.get("initial"), list)
                initials = field["initial"] if is_list else [field.get("initial")]
                if not any(map(is_array, initials)):
                    continue
                field["initial"] = []
                for axis, initial in zip("xyz", initials, strict=False):
                    own = f"{name}_{axis}" if len(initials) > 1 else name
                    if isinstance(initial, str | dict):
                        raise InputError(f"to be saved, all of '{name}' needs arrays or numbers as its initial value")
                    np.save(file := path.with_name(f"{path.stem}-{own}.npy"), fitted(initial, run._quantity(own)))
                    field["initial"].append({"file": file})

        def beside(file: str) -> str:
            return os.path.relpath(file, path.parent) if Path(file).is_relative_to(path.parent) else file

        path.write_text(pipeline_text(with_inputs_moved(settings, beside)), encoding="utf-8")


def started(run: Run) -> Run:
    run._solver.call("start")
    return run


def expect_end(run: Run) -> None:
    time = json.loads(run._solver.text("settings_json")).get("time")
    if time is not None and not time.keys() & {"end", "steps", "stop_when"}:
        raise InputError("the model has no end; give `end` or `steps`")


def frame_times(run: Run, every: float | None, times: ArrayLike | None) -> Iterable[float]:
    start = run.time
    if every is not None and times is not None:
        raise InputError("give only one of `every` and `times`")
    if times is not None:
        listed = sorted(real_number(time, "times") for time in np.atleast_1d(times))
        if not listed or listed[0] < start:
            raise InputError(f"times: expected one or more, from the start at {start:g} on")
        return listed
    expect_end(run)
    if every is None:
        return start, math.inf
    if not 0 < real_number(every, "every") < math.inf:
        raise InputError("every: expected a time above zero")
    return (start + count * float(every) for count in itertools.count())


def goes_over_to(run: Run, case: dict[str, Any]) -> bool:
    try:
        for name, value in case.items():
            if run.parameters[name] != value:
                run.parameters[name] = value
    except InputError:
        return False
    run.reset()
    return True


def load(path: str | os.PathLike[str]) -> Model:
    """Reads and checks a pipeline file."""
    solver = Solver(quiet=True)
    solver.call("load_file", os.fsdecode(path))
    return Model(**json.loads(solver.text("settings_json")))
