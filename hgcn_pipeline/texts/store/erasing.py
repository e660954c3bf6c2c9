"""Taking rows out of a history, with every earlier version of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hgcn_pipeline.texts.store.changes import Change, Kind
from hgcn_pipeline.texts.store.rows import Rows, mark_of
from stages.corpus import whole_text_key
from stages.errors import counted


def erasure(rows: Rows, keys: Sequence[int], examples: Sequence[str], annotator: str) -> Change:
    """`examples` are the classes' examples that quote these rows."""
    erased = []
    for key, row_id, text in rows.known.loc[keys, ["id", "text"]].itertuples():
        is_numbered = key in rows.numbered and row_id.isdecimal()
        mark = mark_of("text", text) if key in rows.numbered else mark_of("id", row_id)
        erased.append({"marks": [mark], "number": row_id if is_numbered else None})
    details = {"erased": erased, "examples": sorted({mark_of("text", example) for example in examples})}
    summary = f"Erased {counted(len(keys), 'text')}"
    return Change(kind=Kind.ERASE, annotator=annotator, summary=summary, keys=np.array(keys), details=details)


def examples_quoting(changes: Sequence[Change], texts: Sequence[str]) -> list[str]:
    """An example may be a whole text, or one that was cut short."""
    whole = set(map(whole_text_key, texts)) - {""}
    described = (change.details["described"] for change in changes if "described" in change.details)

    def quotes(example: str) -> bool:
        key = whole_text_key(example)
        return key in whole or (key.endswith("…") and any(text.startswith(key[:-1]) for text in whole))

    return [example for each in described for examples in each.values() for example in examples if quotes(example)]


def without_erased(changes: Sequence[Change], erase: Change) -> list[Change]:
    """A change that held nothing of those rows stays the same object."""
    marks, result = set(erase.details["examples"]), []
    for change in changes:
        if change.rows is not None and change.rows.index.isin(erase.keys).any():
            change = replace(change, rows=change.rows.drop(erase.keys, errors="ignore"))
        if "described" in change.details and marks:
            described = {
                name: [text for text in texts if mark_of("text", text) not in marks]
                for name, texts in change.details["described"].items()
            }
            change = replace(change, details={**change.details, "described": described})
        result.append(change)
    return result
