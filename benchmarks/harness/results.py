"""A suite's stored results: one JSON line for each trial, which stays until the trial is measured again."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Self

import pandas as pd
from filelock import FileLock, Timeout

from benchmarks.harness.suite import ROOT, Suite, Trial
from stages.cache import cache_root, fingerprint
from stages.files import atomic_file

_DIGITS = 6


@dataclass(frozen=True)
class Result:
    trial: Trial
    figures: dict[str, float]
    code: str | None
    """The hash of the code that was measured. The result is outdated if that is not today's."""
    date: str
    processor: str | None
    threads: int | None

    @classmethod
    def now(cls, trial: Trial, figures: Mapping[str, float | None], code: str) -> Self:
        import torch

        found = torch.cpu.get_capabilities()
        extras = ", ".join(name for name in ("avx2", "avx512_vnni", "avx512_bf16") if found.get(name))
        numbers = {name: _rounded(value) for name, value in figures.items() if not pd.isna(value)}
        gpu = f" and {torch.cuda.get_device_name()}" if torch.cuda.is_initialized() else ""
        processor = f"{found['cpu_name']} ({extras}){gpu}"
        return cls(trial, numbers, code, str(date.today()), processor, torch.get_num_threads())

    @classmethod
    def from_line(cls, line: str) -> Self:
        fields = json.loads(line)
        return cls(Trial(*map(fields.pop, Trial._fields)), **fields)

    @property
    def machine(self) -> str | None:
        return self.processor and f"{self.processor}, {self.threads} thread{'' if self.threads == 1 else 's'}"

    def line(self) -> str:
        fields = asdict(self)
        return json.dumps(fields.pop("trial")._asdict() | fields, ensure_ascii=False)


def _rounded(value: float) -> float:
    return int(value) if float(value).is_integer() else float(f"{value:.{_DIGITS}g}")


@dataclass(frozen=True)
class Results:
    path: Path

    @classmethod
    def of(cls, name: str, baseline: bool = False) -> Self:
        return cls(ROOT / "benchmarks" / ("baseline" if baseline else "results") / f"{name}.jsonl")

    def read(self) -> dict[Trial, Result]:
        lines = self.path.read_text(encoding="utf-8").splitlines() if self.path.exists() else []
        return {result.trial: result for result in map(Result.from_line, lines)}

    def frame(self, trials: Iterable[Trial]) -> pd.DataFrame:
        """A row for each of `trials` that is stored, in their order, with a column for each figure."""
        stored = self.read()
        rows = [
            trial._asdict() | {"processor": stored[trial].machine} | stored[trial].figures
            for trial in trials
            if trial in stored
        ]
        return pd.DataFrame(rows, columns=None if rows else [*Trial._fields, "processor"])

    def store(self, results: Iterable[Result], drop: Iterable[Trial] = ()) -> None:
        with self._lock():
            stored = self.read() | {result.trial: result for result in results}
            with atomic_file(self.path) as partial:
                kept = sorted(stored.keys() - set(drop))
                partial.write_text("".join(stored[trial].line() + "\n" for trial in kept), encoding="utf-8")

    def measure(self, suite: Suite, trial: Trial, code: str, *, keep_outdated: bool = False) -> Result | None:
        """Measure and store the trial, unless it has a result of this `code` or another process is at it."""
        try:
            claim = self._lock(trial).acquire(blocking=False)
        except Timeout:
            return None
        with claim:
            if (stored := self.read().get(trial)) and (keep_outdated or stored.code == code):
                return None
            self.store([result := Result.now(trial, suite.measure(*trial), code)])
            return result

    def _lock(self, trial: Trial | None = None) -> FileLock:
        return FileLock(cache_root() / "locks" / fingerprint(str(self.path), trial))
