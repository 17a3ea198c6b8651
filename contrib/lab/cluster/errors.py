"""Failures that are told to the user in words, and waits that end in one."""

import sys
import time
from collections.abc import Callable

PATIENCE_SECONDS = 60.0


class LabError(Exception):
    """Says what went wrong and, where there is one, the way out."""


def complain(message: object) -> None:
    print(f"lab: {message}", file=sys.stderr, flush=True)


def wait_until(condition: Callable[[], object], what: str, extra_seconds: float = 0) -> None:
    """Polls often at first, since most things are ready within milliseconds."""
    seconds = PATIENCE_SECONDS + extra_seconds
    start = time.monotonic()
    while not condition():
        waited = time.monotonic() - start
        if waited > seconds:
            raise LabError(f"waited {seconds:.0f} s for {what}")
        time.sleep(min(0.01 + waited / 10, 0.25))
