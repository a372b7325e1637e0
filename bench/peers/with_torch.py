"""torch.compile, with neighbours by rolling and by slicing."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from harness import State, Variant, main
from whole_arrays import Arrays, stepper, variant


def variants(workload: str, start: State) -> Iterable[Variant]:
    kind = next(iter(start.values())).dtype

    def put(values: Any) -> Any:
        return torch.from_numpy(np.asarray(values, kind)).to("cuda" if torch.cuda.is_available() else "cpu")

    for rolls in (False,) if workload == "wave3d" else (True, False):
        arrays = Arrays(torch.roll, torch.cat, lambda f, n: torch.nn.functional.pad(f, (n,) * 6), rolls)
        step = stepper(arrays, workload, lambda function: torch.compile(function, dynamic=False, fullgraph=True), put)
        yield variant(arrays, step, put, lambda values: values.cpu().numpy())


main(torch.__version__, variants)
