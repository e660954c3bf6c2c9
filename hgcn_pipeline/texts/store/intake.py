"""A file's rows and labels as one change to the run."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from hgcn_pipeline.texts.labels.cells import parse_cells
from hgcn_pipeline.texts.labels.label_set import Origin, Use
from hgcn_pipeline.texts.labels.notices import log_classes
from hgcn_pipeline.texts.store.changes import Change, Kind, Vote, as_ranges
from hgcn_pipeline.texts.store.editing import own_values
from hgcn_pipeline.texts.store.matching import NEW, match_rows
from hgcn_pipeline.texts.store.rows import Rows
from hgcn_pipeline.texts.store.state import State
from stages.corpus import Corpus
from stages.errors import counted
from stages.progress import log
from stages.tables.options import ReadOptions

_MOST_SHARE_BY_CHANCE = 0.02


@dataclass(frozen=True)
class RowCounts:
    """How a file's rows compare with the run's."""

    new: int
    changed: int
    known: int
    missing: int
    """The run's rows that the file lacks."""

    def __str__(self) -> str:
        return f"{self.new:,} new, {self.changed:,} changed, {self.known:,} known"


@dataclass(frozen=True, eq=False)
class Intake:
    keys: np.ndarray
    """One for each of the file's rows."""
    content: pd.DataFrame
    """The new and the changed rows."""
    numbered: np.ndarray
    counts: RowCounts
    notices: list[str]

    @property
    def is_unrelated(self) -> bool:
        """Any two corpora may share a "thanks"."""
        shared = self.counts.changed + self.counts.known
        return shared <= _MOST_SHARE_BY_CHANCE * min(len(self.keys), shared + self.counts.missing)

    def change(self, rows: Rows, kind: Kind, drops_missing: bool = False) -> dict:
        """The parts of a Change that bring these rows in."""
        kept = rows.order[:0] if drops_missing else rows.order[len(self.keys) :]
        is_same = kind == Kind.ADD or np.array_equal(np.r_[self.keys, kept], rows.order)
        if self.content.empty and is_same and not self.counts.new:
            return {"keys": None, "rows": None, "details": {}}
        details = {"numbered": as_ranges(self.numbered), "drops_missing": drops_missing}
        return {"keys": self.keys, "rows": self.content if len(self.content) else None, "details": details}


def take_in(rows: Rows, table: pd.DataFrame, has_ids: bool | None, among: pd.Index | None = None) -> Intake:
    """Match `table`, which has `id`, `text` and other columns, with all stored rows or those `among` some keys."""
    stored, notices = rows.known if among is None else rows.known.loc[among], []
    match = match_rows(stored, stored.index.isin(rows.numbered), table, has_ids)
    keys, ids, is_new = match.keys.copy(), table["id"].to_numpy(object, copy=True), match.keys == NEW
    if has_ids and not match.ids_hold:
        notices.append(
            "Its ids name other texts in the run, so its rows were matched by their content, and new ones numbered."
        )
    is_numbered = np.full(len(table), not match.ids_hold)
    if match.ids_hold and len(stored) and (is_taken := is_new & table["id"].isin(rows.known["id"]).to_numpy()).any():
        is_numbered |= is_taken
        notices.append(f"The run has other texts under {counted(is_taken.sum(), 'id')}, so those rows were numbered.")
    if not match.ids_hold:
        ids[~is_new] = stored.loc[keys[~is_new], "id"]
        is_numbered[~is_new] = np.isin(keys[~is_new], rows.numbered)
    is_back = _bring_back_erased(rows, keys, np.where(is_numbered, "", ids), table["text"])
    if is_back.any():
        notices.append(
            f"It holds {counted(is_back.sum(), 'text')} that had been erased, and that the run now has again. "
            "If that was not meant, delete them from the file, and remove them once more."
        )
    keys[is_new & ~is_back] = rows.next_key + np.arange((is_new & ~is_back).sum())
    if (needs_id := is_new & is_numbered).any():
        first = max(rows.next_number, Rows(table[~is_numbered]).next_number)
        ids[needs_id] = [str(first + place) for place in range(needs_id.sum())]

    content = table.assign(id=pd.array(ids, "str")).set_axis(keys)
    earlier = stored.loc[keys[~is_new]]
    differs = np.zeros(len(keys), bool)
    for name in content:
        differs[~is_new] |= content[name][~is_new].to_numpy() != (earlier[name].to_numpy() if name in earlier else "")
    content = content[is_new | differs].join(earlier.drop(columns=content.columns, errors="ignore")).fillna("")
    is_present = np.isin(keys, rows.order)
    present, changed = int(is_present.sum()), int((is_present & differs).sum())
    counts = RowCounts(len(keys) - present, changed, present - changed, missing=len(rows.order) - present)
    return Intake(keys, content, keys[is_numbered], counts, notices)


def matched(state: State, corpus: Corpus) -> Intake:
    """With other text columns than last time, the texts can't vouch for the ids."""
    earlier = ReadOptions(**state.reading)
    has_other_texts = corpus.reading and corpus.reading.over(earlier).text_columns != earlier.text_columns
    return take_in(
        state.rows, corpus.rows.drop(columns="label"), None if corpus.has_ids and has_other_texts else corpus.has_ids
    )


def corpus_change(
    state: State,
    corpus: Corpus,
    intake: Intake,
    *,
    kind: Kind,
    annotator: str,
    is_named: bool = False,
    multi_label: bool = False,
    blank: Collection[str] = (),
    use: Use = Use.TRAIN,
    drops_missing: bool = False,
) -> Change:
    """`is_named` says that the user named `annotator` as the author of the corpus's labels."""
    for notice in intake.notices:
        log.warning("%s: %s", corpus.name, notice)
    typed = corpus.annotations
    if typed is None:
        typed = pd.DataFrame({"row": np.arange(len(corpus.rows)), "label": corpus.rows["label"], "annotator": ""})
    known = {*state.names, *state.former_names}
    parsed = parse_cells(typed["label"].tolist(), multi_label=multi_label, known=known, blank=blank)
    if use == Use.TRAIN and corpus.reading:
        log_classes(corpus.name, parsed)
    # A label that was deleted from the same file is taken back. Another file's blanks say nothing.
    may_take_back, votes = kind == Kind.SOURCE and any(names is not None for names in parsed), []
    for key, name, names in zip(intake.keys[typed["row"]].tolist(), typed["annotator"].tolist(), parsed, strict=True):
        if names is not None or (may_take_back and state.filed.get((key, ""), ((), None))[1] == corpus.name):
            origin = Origin.EXPORT if names is not None and (is_named or name.strip()) else Origin.CORPUS
            votes.append((key, Vote(names, " ".join(name.split()) or annotator, origin, use)))
    parts = intake.change(state.rows, kind, drops_missing)
    parts["details"] |= {"file": corpus.name}
    if typed["label"].dtype == object:  # from Python
        parts["details"] |= {
            "values": own_values(typed["label"], {name for names in set(parsed) for name in names or ()})
        }
    if corpus.reading:
        parts["details"] |= {"reading": _as_json(corpus.reading.over(ReadOptions(**state.reading)))}
        parts["details"] |= {"headers": corpus.headers}
    left = f", {intake.counts.missing:,} dropped" if drops_missing and intake.counts.missing else ""
    summary = f"{'Added' if kind == Kind.ADD else 'Read'} {corpus.name}: {intake.counts}{left}"
    return Change(kind=kind, annotator=annotator, origin=Origin.CORPUS, summary=summary, votes=votes, **parts)


def _bring_back_erased(rows: Rows, keys: np.ndarray, ids: np.ndarray, texts: pd.Series) -> np.ndarray:
    """Give each new row that was once erased its old key, under which its labels wait."""
    is_back, taken = np.zeros(len(keys), bool), set()
    for row in np.flatnonzero(keys == NEW).tolist() if rows.erased else ():
        if (key := rows.erased_key(ids[row], texts.iat[row])) is not None and key not in taken:
            keys[row], is_back[row] = key, True
            taken.add(key)
    return is_back


def _as_json(options: ReadOptions) -> dict:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in asdict(options).items()}
