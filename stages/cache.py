"""The cache of stage outputs: whole fits by a fingerprint of their inputs, costly transforms by text."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pooch
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout
from pydantic import BaseModel

from stages.files import atomic_file
from stages.progress import log, progress


def cache_root() -> Path:
    return Path(os.environ.get("HGCN_CACHE") or pooch.os_cache("hgcn-pipeline")).expanduser()


def fingerprint(*parts: object) -> str:
    """A stable hash of settings objects, arrays and anything that JSON can hold."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            part = [part.shape, str(part.dtype), hashlib.sha256(np.ascontiguousarray(part)).hexdigest()]
        elif isinstance(part, BaseModel):
            part = part.model_dump(mode="json")
        digest.update(json.dumps(part, sort_keys=True).encode() + b"\0")
    return digest.hexdigest()[:24]


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Hold `name` against every other command that shares this cache."""
    lock = FileLock(cache_root() / "locks" / fingerprint(name))
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for another hgcn command that is working on %s.", name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def cached_folder(stage: str, key: str, fill: Callable[[Path], None]) -> Path:
    """The folder that `fill` wrote for this key. It exists only once it is complete."""
    folder = cache_root() / stage / key
    if folder.is_dir():
        log.info("%s: cached", stage)
        return folder
    with locked(f"{stage}/{key}"):
        if not folder.is_dir():
            log.info("%s: computing", stage)
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            try:
                fill(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder


def cached_by_text(
    stage: str,
    key: str,
    texts: Sequence[str],
    transform: Callable[[list[str]], Sequence[bytes]],
    shard_size: int = 2048,
) -> list[bytes]:
    """`transform(texts)`, computed only for texts that it has not seen under this key.

    Each shard is stored when it is done, so an interrupted corpus resumes with the same shards.
    """
    folder = cache_root() / stage / key
    digests = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts]
    with locked(f"{stage}/{key}"):
        values = _read_shards(folder, set(digests))
        missing = {digest: text for digest, text in zip(digests, texts, strict=True) if digest not in values}
        log.info("%s: %s", stage, f"computing {len(missing):,} texts" if missing else "cached")
        by_length = sorted(missing, key=lambda digest: (len(missing[digest]), digest))
        with progress(None, stage, total=len(missing), unit="text") as bar:
            for start in range(0, len(by_length), shard_size):
                shard = by_length[start : start + shard_size]
                computed = transform([missing[digest] for digest in shard])
                with atomic_file(folder / f"{hashlib.sha256(b''.join(shard)).hexdigest()[:24]}.parquet") as partial:
                    pq.write_table(pa.table({"text": shard, "value": computed}), partial)
                values.update(zip(shard, computed, strict=True))
                bar.update(len(shard))
    return [values[digest] for digest in digests]


def _read_shards(folder: Path, wanted: set[bytes]) -> dict[bytes, bytes]:
    values: dict[bytes, bytes] = {}
    for path in sorted(folder.glob("[!.]*.parquet")):
        with pq.ParquetFile(path) as shard:
            digests = shard.read(["text"])["text"].to_pylist()
            if not wanted.isdisjoint(digests):
                stored = zip(digests, shard.read(["value"])["value"].to_pylist(), strict=True)
                values.update((digest, value) for digest, value in stored if digest in wanted)
    return values
