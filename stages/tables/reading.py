"""The one place where a user's file becomes a table."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from stages.errors import InputError, first_few
from stages.tables.formats import HEADER_SEARCH_ROWS, Rows, column_key, rows_of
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
    table = _tabulate(path, rows_of(path, options), options.text_columns[0])
    text_columns = [_column(path, table, name, "text") for name in options.text_columns]
    names = {}
    for role in (*required, *optional):
        name = options.renamed.get(role, role)
        if role in required or role in options.renamed or column_key(name) in map(column_key, table.columns):
            names[_column(path, table, name, role)] = role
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


def _tabulate(path: Path, rows: Rows, text_column: str) -> pd.DataFrame:
    filled = ((line, cells) for line, cells in rows if any(cell.strip() for cell in cells))
    top = list(islice(filled, HEADER_SEARCH_ROWS))
    start = next((i for i, (_, cells) in enumerate(top) if column_key(text_column) in map(column_key, cells)), 0)
    if len(top) < start + 2:
        raise InputError(f"{path} has no rows. It needs a header with a `text` column, and a row for each text.")
    header = [name.strip() for name in top[start][1]]
    _column(path, pd.DataFrame(columns=header), text_column, "text")
    records = {}
    for line, cells in chain(top[start + 1 :], filled):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells, but the header has {len(header)}. "
                "Put quotes around a text that holds the delimiter, or give the column a name."
            )
        if len(records) == MAX_ROWS:
            raise InputError(f"{path} is over the limit of {MAX_ROWS:,} rows. Split it.")
        records[line] = cells[: len(header)] + [""] * (len(header) - len(cells))
    table = pd.DataFrame(list(records.values()), index=list(records), dtype="str")
    table = table[[position for position, name in enumerate(header) if name or table[position].str.strip().any()]]
    names = [header[position] or f"column_{position + 1}" for position in table.columns]
    table.columns = [f"{name}_{i + 1}" if name in names[:i] else name for i, name in enumerate(names)]
    repeated = {f"{name}_{i + 1}": name for i, name in enumerate(names) if name in names[:i]}
    table.attrs["repeated"] = repeated
    return table


def _column(path: Path, table: pd.DataFrame, name: str, role: str) -> str:
    repeated = table.attrs.get("repeated", {})
    matches = [column for column in table.columns if column_key(repeated.get(column, column)) == column_key(name)]
    if len(matches) > 1:
        raise InputError(f"{path} has {len(matches)} columns named {name!r}. Rename all but one.")
    if not matches:
        flag = f", or for the main file name another with --{role}-column" if role in _ROLES_WITH_A_FLAG else ""
        cure = f"Rename one to {name!r}{flag}"
        found = first_few((repr(column[:40]) for column in table.columns), 12)
        raise InputError(f"{path} has no column {name!r}; its columns are {found}. {cure}.")
    return matches[0]
