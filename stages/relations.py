"""Relation examples: a text, and where its head and tail stand in it."""

import unicodedata
from itertools import islice, product

import pandas as pd
import regex

from stages.errors import InputError, first_few
from stages.word_pieces import Marked, Span

ENTITIES = ("head", "tail")
OPTIONAL_COLUMNS = ("head_start", "tail_start", "description")

_MENTIONS_COMPARED = 20
# Scripts without case, such as Chinese, don't mark where a word ends.
_NOT_INSIDE_A_WORD = r"(?!(?<=[\p{Cased}\d])[\p{Cased}\d\p{M}])"
_WORDS_ONLY = regex.compile(r"\D*(\p{L}{3}|\p{Lo}{2})\D*")


def locate_entities(table: pd.DataFrame, source: str, unit: str = "line") -> pd.DataFrame:
    """`table` with its entities spelled as in the text, and both offsets filled in. Its index names the rows."""
    located, problems = [], {}
    for line, row in zip(table.index, table.to_dict("records"), strict=True):
        try:
            pairs = list(product(*(_mentions(row, entity) for entity in ENTITIES)))
        except InputError as problem:
            problems[line] = problem
            continue
        head, tail = next((pair for pair in pairs if pair[0][1] <= pair[1][0] or pair[1][1] <= pair[0][0]), pairs[0])
        located.append((row["text"][slice(*head)], head[0], row["text"][slice(*tail)], tail[0]))
    if problems:
        first, *others = problems
        also = f" Also check {unit} {first_few(others)}." if others else ""
        raise InputError(f"{source}, {unit} {first}: {problems[first]}{also}")
    columns = pd.DataFrame(located, index=table.index, columns=["head", "head_start", "tail", "tail_start"])
    return table.assign(**columns, description=table.get("description", ""))


def class_wordings(rows: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """Each label's name and description, either of which may be empty. A code such as `P26` is no name."""
    return {
        label: (label if _WORDS_ONLY.fullmatch(label) else "", min(filter(None, map(str.strip, given)), default=""))
        for label, given in rows.groupby("label")["description"]
    }


def with_descriptions(rows: pd.DataFrame, described: pd.DataFrame) -> pd.DataFrame:
    """`rows`, numbered from 0, and then a row in the split `description` for each worded label of `described`."""
    added = []
    for label, wording in class_wordings(described).items():
        if any(wording):
            text, head, tail = marked_description(*wording)
            entities = {
                "head": text[slice(*head)],
                "head_start": head[0],
                "tail": text[slice(*tail)],
                "tail_start": tail[0],
            }
            added.append({"text": text, "label": label, "split": "description", **entities})
    blanks = dict.fromkeys(rows.columns, "")
    return pd.concat([rows, *([pd.DataFrame(blanks | row for row in added)] if added else [])], ignore_index=True)


def description_rows(rows: pd.DataFrame) -> dict[str, int]:
    descriptions = rows[rows["split"] == "description"]
    return dict(zip(descriptions["label"], descriptions.index, strict=True))


def marked_examples(rows: pd.DataFrame) -> list[Marked]:
    columns = rows[["text", "head", "head_start", "tail", "tail_start"]].itertuples(index=False)
    return [
        Marked(text, (head_start, head_start + len(head)), (tail_start, tail_start + len(tail)))
        for text, head, head_start, tail, tail_start in columns
    ]


def marked_description(name: str, description: str) -> Marked:
    """A relation's name and description, posed as an example of it: the name stands where a tail would."""
    name = " ".join(name.replace("_", " ").split())
    if not (name and description):
        text = name or description
        return Marked(text, (0, len(text)), (0, len(text)))
    text = f"{name} : {description}"
    return Marked(text, (len(text) - len(description), len(text)), (0, len(name)))


def _mentions(row: dict, entity: str) -> list[Span]:
    """Where an entity may stand: at its offset, else as typed, else in another case."""
    text, name, offset = row["text"], row[entity].strip(), str(row.get(f"{entity}_start", "")).strip()
    if not name:
        raise InputError(f"the {entity} is blank. Copy it from the text.")
    spellings = (map(regex.escape, unicodedata.normalize(form, name).split()) for form in ("NFC", "NFD"))
    pattern = "|".join(r"\s+".join(words) for words in spellings)
    if offset:
        whole = regex.fullmatch(r"([0-9]{1,9})(\.0*)?", offset)
        match = whole and regex.compile(pattern, regex.IGNORECASE).match(text, int(whole[1]))
        if not match:
            raise InputError(
                f"the {entity} {name[:80]!r} does not start at {entity}_start {offset[:20]!r}. "
                "Count characters from 0, or leave the offset blank."
            )
        return [match.span()]
    for flags in (0, regex.IGNORECASE):
        matches = regex.finditer(f"{_NOT_INSIDE_A_WORD}(?:{pattern}){_NOT_INSIDE_A_WORD}", text, flags)
        if spans := [match.span() for match in islice(matches, _MENTIONS_COMPARED)]:
            return spans
    raise InputError(
        f"the {entity} {name[:80]!r} is not in the text. Copy it from there as whole words, or give {entity}_start."
    )
