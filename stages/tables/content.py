"""The bytes of a user's file, and the text that they spell."""

import gzip
import io
import sys
import zlib
from functools import cache
from pathlib import Path
from typing import BinaryIO

from stages.errors import InputError
from stages.progress import log
from stages.tables.limits import MAX_FILE_BYTES, check_size

STANDARD_INPUT = Path("-")

_CURE = "Save it as UTF-8, or name its encoding with --encoding."
_FORMATS = "Give a CSV, .xlsx, JSON or Parquet file."


def content_of(path: Path) -> bytes:
    """What a file, a pipe or standard input holds, unpacked if it is gzipped."""
    if path == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("- means standard input, but nothing is piped in. Pipe a table in, or give a path.")
        raw = _standard_input(sys.stdin.buffer)
    elif path.is_file() or path.is_fifo():
        check_size(path, path.stat().st_size)
        with path.open("rb") as stream:
            raw = _read(path, stream)
    else:
        raise InputError(f"{path} {'is a folder, not a file' if path.is_dir() else 'does not exist'}. Check the path.")
    if not raw.startswith(b"\x1f\x8b"):
        return raw
    try:
        check_size(path, gzip.GzipFile(fileobj=io.BytesIO(raw)).seek(MAX_FILE_BYTES + 1))  # keeps nothing
        return gzip.decompress(raw)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is a gzip file that is damaged or cut short. Copy it again.") from error


def decode(path: Path, raw: bytes, encoding: str | None) -> str:
    """The text, with every line ending as a newline."""
    _check_is_text(path, raw)
    lines = max(raw.count(b"\n"), raw.count(b"\r"))
    check_size(path, lines=lines, cells=max(map(raw.count, b",;\t|")))  # before they are split
    encoding = encoding or _encoding_of(path, raw)
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = len((raw[: error.start].decode(encoding, "replace") + ".").replace("\r\n", "\n").splitlines())
        raise InputError(f"{path}, line {line} can't be read as {encoding}. {_CURE}") from error
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path} can't be read as {encoding}: {error}. {_CURE}") from error
    if encoding != "utf-8":
        log.info("%s: encoding %s", path.name, encoding)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _check_is_text(path: Path, raw: bytes) -> None:
    if b"\0" not in raw[:1024] and not raw.startswith(b"%PDF"):
        return
    import chardet

    found = chardet.detect(raw[:4096])
    if found["encoding"] is None and (kind := found["mime_type"]) != "application/octet-stream":
        what = f"a picture ({kind})" if str(kind).startswith("image/") else f"a file of the type {kind}"
        raise InputError(f"{path} is {what}, not a table of texts. {_FORMATS}")


def _encoding_of(path: Path, raw: bytes) -> str:
    if _is_mostly_utf_8(raw):
        return "utf-8"
    import chardet

    # Lines of plain ASCII say nothing of the encoding, and would outvote those that do.
    telling = b"".join(line for line in io.BytesIO(raw) if not line.isascii() or b"\0" in line)
    guess = chardet.detect(
        telling, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, compat_names=False
    )
    if guess["encoding"] is None:
        raise InputError(f"{path} is not a text file, or is a damaged one. {_FORMATS}")
    return guess["encoding"]


def _is_mostly_utf_8(raw: bytes) -> bool:
    """chardet takes UTF-8 with one damaged byte for another encoding, which would garble the whole file."""
    text = raw.decode(errors="ignore")
    valid, damaged = len(text) - len(text.encode("ascii", "ignore")), len(raw) - len(text.encode())
    return valid >= damaged and b"\0" not in raw[:4]  # UTF-16 has zeros there


@cache
def _standard_input(stream: BinaryIO) -> bytes:
    return _read(STANDARD_INPUT, stream)


def _read(path: Path, stream: BinaryIO) -> bytes:
    content = io.BytesIO()
    while block := stream.read(1 << 20):
        content.write(block)
        check_size(path, content.tell())
    return content.getvalue()
