"""The one place where a user's file becomes a table."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from stages.errors import InputError, first_few
from stages.tables.formats import HEADER_SEARCH_ROWS, RECORD_SUFFIXES, Rows, column_key, rows_of
from stages.tables.options import ReadOptions

MAX_FILE_BYTES = 1 << 30
MAX_ROWS = 2_000_000
MAX_TEXT_CHARACTERS = 5_000_000

_ROLES_WITH_A_FLAG = ("text", "label", "id", "head", "tail", "task")


def read_table(
    path: Path, options: ReadOptions, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> pd.DataFrame:
    """A table of strings with a `text` column, indexed by each row's line in the file.

    The `required` and `optional` columns get exactly those names; the others keep the file's.
    """
    _check_file(path)
    header, rows = _split_off_header(path, rows_of(path, options), options.text_columns[0])
    table = _tabulate(path, header, rows, options.text_columns[0])
    text_columns = [_column(path, header, name, "text") for name in options.text_columns]
    names = {}
    for role in (*required, *optional):
        name = options.renamed.get(role, role)
        if role in required or role in options.renamed or column_key(name) in map(column_key, header):
            names[_column(path, header, name, role)] = role
    text = table[text_columns[0]]
    if len(text_columns) > 1:
        text = table[text_columns].apply(lambda cells: "\n".join(cell for cell in cells if cell.strip()), axis=1)
    elif text_columns[0] not in names:
        table = table.drop(columns=text_columns)
    taken = {"text", *names.values()}
    displaced = {name: f"{name}_original" for name in table.columns if column_key(name) in taken}
    table = table.rename(columns=displaced | names)
    table.insert(0, "text", text)
    too_long = table.index[table["text"].str.len() > MAX_TEXT_CHARACTERS]
    if len(too_long):
        raise InputError(f"{path}, line {too_long[0]}: the text is over {MAX_TEXT_CHARACTERS:,} characters. Split it.")
    return table


def _check_file(path: Path) -> None:
    if not path.is_file():
        cause = "is a folder, not a file" if path.is_dir() else "does not exist"
        raise InputError(f"{path} {cause}. Check the path.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GB. Split it, or drop unused columns.")


def _tabulate(path: Path, header: list[str], rows: Rows, text_column: str) -> pd.DataFrame:
    records = {}
    for line, cells in rows:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells, but the header has {len(header)}. "
                "Put quotes around a text that holds the delimiter, or give the column a name."
            )
        if len(cells) >= len(header) or any(cell.strip() for cell in cells):
            records[line] = cells[: len(header)] + [""] * (len(header) - len(cells))
        if len(records) > MAX_ROWS:
            raise InputError(f"{path} is over the limit of {MAX_ROWS:,} rows. Split it.")
    table = pd.DataFrame(list(records.values()), list(records), range(len(header)), dtype="str")
    if path.suffix.lower() not in RECORD_SUFFIXES:
        table = _without_spacers(table, list(map(column_key, header)).index(column_key(text_column)))
    if table.empty:
        raise _no_rows(path)
    names: dict[int, str] = {}
    for position, name in enumerate(header):
        if name or table[position].str.strip().any():
            names[position] = name if name and name not in names.values() else f"{name or 'column'}_{position + 1}"
    return table[list(names)].rename(columns=names)


def _split_off_header(path: Path, rows: Rows, text_column: str) -> tuple[list[str], Rows]:
    """The header is the first row that names the text column. What stands above it is a title."""
    top = list(islice(rows, HEADER_SEARCH_ROWS))
    filled = [place for place, (_, cells) in enumerate(top) if any(cell.strip() for cell in cells)]
    if not filled:
        raise _no_rows(path)
    naming = (place for place in filled if column_key(text_column) in map(column_key, top[place][1]))
    start = next(naming, max(filled[:3], key=lambda place: sum(map(bool, top[place][1]))))
    header = [name.strip() for name in top[start][1]]
    _column(path, header, text_column, "text")
    return header, chain(top[start + 1 :], rows)


def _without_spacers(table: pd.DataFrame, text_position: int) -> pd.DataFrame:
    """A blank row is an empty text, unless it trails the table or lacks what every other row has, such as an id."""
    filled = table.apply(lambda column: column.str.strip() != "")
    has_content = filled.any(axis=1)
    if filled[has_content].drop(columns=text_position).all().any():
        return table[has_content]
    return table[(table != "").any(axis=1)[::-1].cummax()[::-1]]


def _no_rows(path: Path) -> InputError:
    return InputError(f"{path} has no rows. It needs a header with a `text` column, and a row for each text.")


def _column(path: Path, header: list[str], name: str, role: str) -> str:
    matches = [column for column in header if column_key(column) == column_key(name)]
    if len(matches) > 1:
        raise InputError(f"{path} has {len(matches)} columns named {name!r}. Rename all but one.")
    if not matches:
        found = first_few((repr(column[:40]) for column in header if column), 12)
        flag = f", or for the main file name another with --{role}-column" if role in _ROLES_WITH_A_FLAG else ""
        raise InputError(f"{path} has no column {name!r}; its columns are {found}. Rename one to {name!r}{flag}.")
    return matches[0]
