"""Shows how far a long call has come."""

import sys
from collections.abc import Callable
from time import monotonic

BAR_WIDTH, FIRST_BAR_SECONDS, FIRST_LINE_SECONDS, LONGEST_SILENCE = 24, 0.5, 2, 60


class Progress:
    """A bar on a terminal or in a notebook; elsewhere, lines that come ever further apart."""

    def __init__(self, share: Callable[[], float], time: Callable[[], float]) -> None:
        self.share, self.time = share, time
        self.redraws = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self.began, self.first_share = monotonic(), share()
        self.due: float = FIRST_BAR_SECONDS if self.redraws else FIRST_LINE_SECONDS
        self.width = 0

    def facts(self, share: float, elapsed: float) -> str:
        if share <= self.first_share:
            return f"t = {self.time():.5g}"
        left = round(elapsed * (1 - share) / (share - self.first_share))
        return f"{int(100 * share):3}%  t = {self.time():.5g}  {left // 3600}:{left // 60 % 60:02}:{left % 60:02} left"

    def show(self) -> None:
        elapsed = monotonic() - self.began
        if elapsed < self.due:
            return
        share = min(self.share(), 1)
        self.due = elapsed + (0.1 if self.redraws else min(elapsed, LONGEST_SILENCE))
        if not self.redraws:
            print(self.facts(share, elapsed), file=sys.stderr, flush=True)
            return
        line = f"[{'#' * int(share * BAR_WIDTH):.<{BAR_WIDTH}}] {self.facts(share, elapsed)}"
        self.width = max(self.width, len(line))
        print(f"\r{line:<{self.width}}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.width:
            print(f"\r{'':<{self.width}}\r", end="", file=sys.stderr, flush=True)
