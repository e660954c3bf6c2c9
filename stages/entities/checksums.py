"""The checksum of a large file, remembered for as long as the file is untouched."""

from pathlib import Path

from stages.cache import cache_root, fingerprint
from stages.files import read_json, sha256_of, write_json

_LARGE_BYTES = 1 << 26


def checksum_of(path: Path) -> str:
    status = path.stat()
    if status.st_size < _LARGE_BYTES:
        return sha256_of(path)
    name = fingerprint(str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = cache_root() / "checksums" / f"{name}.json"
    if not note.exists():
        write_json(note, sha256_of(path))
    return read_json(note)
