"""Notices and progress bars. Both go to stderr, and bars show only when the `hgcn` logger is at INFO."""

import logging
import sys
import time
from collections.abc import Iterable
from threading import Thread, current_thread
from typing import Any
from weakref import WeakKeyDictionary

from tqdm import tqdm

log = logging.getLogger("hgcn")
bars: WeakKeyDictionary[tqdm, Thread] = WeakKeyDictionary()  # for a front end that shows them elsewhere

_SECONDS_BETWEEN_UPDATES_IN_A_LOG = 30


def progress(items: Iterable[Any] | None, description: str, *, total: int | None = None, unit: str = "it") -> tqdm:
    """A bar with the time left. Iterate over it, or pass `None` and call its `update`."""
    interval = 0.2 if sys.stderr.isatty() else _SECONDS_BETWEEN_UPDATES_IN_A_LOG
    bar = tqdm(
        items,
        desc=description,
        total=total,
        unit=unit,
        leave=False,
        mininterval=interval,
        delay=interval,
        disable=not log.isEnabledFor(logging.INFO),
    )
    bars[bar] = current_thread()
    return bar


class Occasional(logging.Filter):
    """Lets a warning through again only after some seconds, whatever its figures."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._due = seconds, dict[object, float]()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        if is_due := time.monotonic() >= self._due.get(record.msg, 0):
            self._due[record.msg] = time.monotonic() + self._seconds
        return is_due
