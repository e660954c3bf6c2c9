"""Each file format, as a stream of numbered rows of strings."""

import csv
import datetime
import io
import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from zipfile import BadZipFile

import charset_normalizer
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl.utils.escape import unescape as unescape_xml

from stages.errors import InputError, unknown_name
from stages.progress import log
from stages.tables import formulas
from stages.tables.options import ReadOptions

Rows = Iterator[tuple[int, list[str]]]

HEADER_SEARCH_ROWS = 30
RECORD_SUFFIXES = (".parquet", ".jsonl", ".ndjson")  # written by programs, so never padded with blank rows

_DELIMITERS = "\t;,|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
_UNREAD_SUFFIXES = {".xls", ".xlsb", ".ods", ".numbers", ".doc", ".docx", ".pdf", ".zip", ".gz", ".json"}


def rows_of(path: Path, options: ReadOptions) -> Rows:
    suffix = path.suffix.lower()
    if suffix in _UNREAD_SUFFIXES:
        raise InputError(f"{path}: {suffix} files can't be read. Save it as CSV, .xlsx, JSON Lines or Parquet.")
    if suffix in {".xlsx", ".xlsm"}:
        return _workbook_rows(path, options)
    if options.sheet is not None:
        raise InputError(f"{path} is not an .xlsx file, so it has no sheets. Leave out --sheet.")
    if suffix == ".parquet":
        return _parquet_rows(path)
    content = _decode(path, options.encoding)
    if suffix in {".jsonl", ".ndjson"}:
        return _json_rows(path, content)
    plain_text = suffix == ".txt"
    lines = list(islice(io.StringIO(content, newline=None), 1 if plain_text else HEADER_SEARCH_ROWS))
    header = _find_header(lines, options.text_columns[0])
    if header is None and plain_text:
        numbered = enumerate(io.StringIO(content, newline=None), 1)
        return chain([(0, ["text"])], ((number, [line.rstrip("\n")]) for number, line in numbered if line != "\n"))
    return _delimited_rows(path, content, *(header or (0, max(_DELIMITERS, key="".join(lines[:1]).count))))


def column_key(name: str) -> str:
    """Headers match whatever their case and spacing."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _decode(path: Path, encoding: str | None) -> str:
    raw = path.read_bytes()
    cure = "Save it as UTF-8, or name its encoding with --encoding."
    if encoding is not None:
        try:
            return raw.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{path} can't be read as {encoding}: {error}. {cure}") from error
    match = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16, Windows-1252 or GB18030. {cure}")
    log.info("%s: encoding %s", path.name, match.encoding)
    return str(match)


def _find_header(lines: list[str], text_column: str) -> tuple[int, str] | None:
    """How many lines stand above the one that names the text column, and its delimiter."""
    found = []
    for above, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            if column_key(text_column) in map(column_key, cells):
                found.append((above, -len(cells), delimiter))
    if not found:
        return None
    above, width, delimiter = min(found)
    return above, delimiter if -width > 1 else "\0"  # a lone column has no delimiter: its commas are text


def _delimited_rows(path: Path, content: str, above: int, delimiter: str) -> Rows:
    csv.field_size_limit(max(len(content), csv.field_size_limit()))
    lines = islice(io.StringIO(content, newline=None), above, None)
    header = next(lines, "")
    reader = csv.reader(
        chain([header], lines), delimiter=delimiter, strict=True, skipinitialspace=f"{delimiter} " in header
    )
    line = above + 1
    try:
        for cells in reader:
            yield line, [formulas.unescape(cell) for cell in cells]
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a stray quote. Put the whole cell in quotes and double the quotes inside it."
        ) from error


def _workbook_rows(path: Path, options: ReadOptions) -> Rows:
    try:
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable .xlsx file. Save it again, without a password.") from error
    try:
        if options.sheet is not None and options.sheet not in workbook.sheetnames:
            raise unknown_name("sheet", options.sheet, workbook.sheetnames)
        sheet = workbook.worksheets[0] if options.sheet is None else workbook[options.sheet]
        if options.sheet is None and len(workbook.worksheets) > 1:
            log.warning("%s has several sheets. Reading %r; --sheet picks another.", path.name, sheet.title)
        sheet.reset_dimensions()  # some programs record a wrong size, which would hide rows
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            if any(cell is not None for cell in cells):
                yield number, [unescape_xml(as_text(cell)) for cell in cells]
    finally:
        workbook.close()


def _parquet_rows(path: Path) -> Rows:
    try:
        with pq.ParquetFile(path) as file:
            names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
            yield 0, names
            records = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(columns=names))
            for number, record in enumerate(records, 1):
                yield number, [as_text(cell) for cell in record.values()]
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} is not a readable Parquet file. Export it again.") from error


def _json_rows(path: Path, content: str) -> Rows:
    records = {}
    for number, line in enumerate(io.StringIO(content, newline=None), 1):
        if not line.strip():
            continue
        try:
            records[number] = {**json.loads(line)}
        except (ValueError, TypeError) as error:
            raise InputError(f'{path}, line {number}: each line must be one JSON object, as {{"text": …}}.') from error
    names = list(dict.fromkeys(chain.from_iterable(records.values())))
    yield 0, names
    for number, record in records.items():
        yield number, [as_text(record.get(name)) for name in names]


def as_text(cell: object) -> str:
    """A typed cell as its user sees it: 3.0 is `3`, and a missing value is blank."""
    if isinstance(cell, str):
        return cell.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | dict) else str(cell)
