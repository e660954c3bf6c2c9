"""The cache of stage outputs: whole fits by a fingerprint of their inputs, costly transforms by text."""

import hashlib
import json
import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import platformdirs
from filelock import BaseFileLock, FileLock, Timeout
from pydantic import BaseModel

from stages.files import atomic_file
from stages.progress import log, progress
from stages.shards import map_shards

BytesOfTexts = Callable[[list[str]], Sequence[bytes]]

_SHARD_SIZE = 2048
_ANY_KEY = "[0-9a-f]" * 24


def cache_root() -> Path:
    """What is computed from private texts is private too, so the folder is its owner's alone."""
    root = Path(os.environ.get("HGCN_CACHE") or platformdirs.user_cache_dir("hgcn-pipeline")).expanduser()
    with suppress(OSError):  # whoever writes there will say so
        root.mkdir(0o700, parents=True, exist_ok=True)
        if root.stat().st_mode & (stat.S_ISVTX | 0o077) in range(1, 0o100):  # but /tmp and its like stay open
            root.chmod(0o700)
    return root


def fingerprint(*parts: object) -> str:
    """A stable hash of settings objects, arrays and anything that JSON can hold."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            part = [part.shape, str(part.dtype), hashlib.sha256(np.ascontiguousarray(part).data).hexdigest()]
        elif isinstance(part, BaseModel):
            part = part.model_dump(mode="json")
        digest.update(json.dumps(part, sort_keys=True).encode() + b"\0")
    return digest.hexdigest()[:24]


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Hold `name` against every other command that shares this cache."""
    lock = _lock(name)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for another hgcn command that is working on %s.", name)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def cached_folder(stage: str, key: str, fill: Callable[[Path], None], *, is_installed: bool = False) -> Path:
    """The folder that `fill` wrote for this key. It exists only once it is complete.

    What `is_installed` is made once and serves every corpus, so finding it is not worth a notice.
    """
    _clear_leftovers(f"*/{_ANY_KEY}.partial")
    folder = cache_root() / stage / key
    if folder.is_dir():
        if not is_installed:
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
    stage: str, key: str, texts: Sequence[str], transform: BytesOfTexts, shard_size: int = _SHARD_SIZE
) -> list[bytes]:
    """`transform(texts)`, computed only for texts that it has not seen under this key."""
    values = [b""] * len(texts)
    for rows, shard in cached_in_shards(stage, key, texts, transform, shard_size):
        for row, value in zip(rows, shard, strict=True):
            values[row] = value
    return values


def cached_in_shards(
    stage: str,
    key: str,
    texts: Sequence[str],
    transform: BytesOfTexts,
    shard_size: int = _SHARD_SIZE,
    gpu: bool = False,
) -> Iterator[tuple[list[int], list[bytes]]]:
    """As `cached_by_text`, in pieces: some rows of `texts`, and their values.

    Each shard is stored when it is done, so an interrupted corpus resumes with the same shards. The key is locked
    only while a shard is written, so commands that share an encoder don't wait for each other.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    folder, wanted = cache_root() / stage / key, defaultdict(list)
    for row, text in enumerate(texts):
        wanted[digest_of(text)].append(row)

    def placed(digests: Sequence[bytes], values: Sequence[bytes]) -> tuple[list[int], list[bytes]]:
        found = [(row, value) for digest, value in zip(digests, values, strict=True) for row in wanted.pop(digest, ())]
        return [row for row, _ in found], [value for _, value in found]

    _clear_leftovers(f"*/{_ANY_KEY}.partial", f"{stage}/{_ANY_KEY}/.*.partial.parquet")
    for path in sorted(folder.glob("[!.]*.parquet")):
        with pq.ParquetFile(path) as stored:
            digests = stored.read(["text"])["text"].to_pylist()
            if not wanted.keys().isdisjoint(digests):
                yield placed(digests, stored.read(["value"])["value"].to_pylist())
    missing = {digest: texts[rows[0]] for digest, rows in wanted.items()}
    log.info("%s: %s", stage, f"computing {len(missing):,} texts" if missing else "cached")
    by_length = sorted(missing, key=lambda digest: (len(missing[digest]), digest))
    shards = [by_length[start : start + shard_size] for start in range(0, len(by_length), shard_size)]
    with progress(None, stage, total=len(missing), unit="text") as bar:
        for number, values in map_shards(transform, [[missing[digest] for digest in shard] for shard in shards], gpu):
            digests = shards[number]
            name = hashlib.sha256(b"".join(digests)).hexdigest()[:24]
            with locked(f"{stage}/{key}"), atomic_file(folder / f"{name}.parquet") as partial:
                pq.write_table(pa.table({"text": digests, "value": values}), partial)
            bar.update(len(digests))
            yield placed(digests, values)


def digest_of(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _clear_leftovers(*patterns: str) -> None:
    """Whatever is partial is written under its key's lock. If that is free, the command that wrote it was killed."""
    root = cache_root()
    for path in [path for pattern in patterns for path in root.glob(pattern)]:
        stage, key = path.relative_to(root).parts[:2]
        with suppress(Timeout), _lock(f"{stage}/{key.removesuffix('.partial')}").acquire(blocking=False):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)


def _lock(name: str) -> BaseFileLock:
    return FileLock(cache_root() / "locks" / fingerprint(name))
