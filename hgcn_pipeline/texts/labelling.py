"""Labels and rows on their way into a job: from Python, from sheets and from files."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hgcn_pipeline.texts.answering import all_answers
from hgcn_pipeline.texts.job import Job
from hgcn_pipeline.texts.labels import sheets
from hgcn_pipeline.texts.labels.cells import as_cell
from hgcn_pipeline.texts.labels.label_set import GIVEN, Origin, Use
from hgcn_pipeline.texts.labels.repeats import known_among
from hgcn_pipeline.texts.labels.supervision import Sampling
from hgcn_pipeline.texts.model.answers import predicted_answers
from hgcn_pipeline.texts.store import editing, versions
from hgcn_pipeline.texts.store.agreement import THE_FILE, column_of
from hgcn_pipeline.texts.store.changes import Kind, Vote, annotator_named
from hgcn_pipeline.texts.store.intake import Intake, corpus_change, matched
from hgcn_pipeline.texts.store.recording import classes_in_use
from hgcn_pipeline.texts.store.versions import Shown
from hgcn_pipeline.texts.store.votes import is_disputed
from stages.corpus import Corpus, label_key, whole_text_key
from stages.errors import InputError, counted, first_few
from stages.progress import log
from stages.tables.options import ReadOptions

_DIFFERING = "%s: the ids %s now have different labels. All are kept, and `hgcn disagreements` settles them."
_BATCH_TOLERANCE = 0.02  # reduced precision moves a new text's confidence by this much from batch to batch


def with_labels(job: Job, labels: Mapping[Any, Any], voice: Vote) -> Job:
    """With `Use.AUDIT`, the user vouches that the texts were drawn at random."""
    if not hasattr(labels, "items"):
        raise InputError('The labels must be a dict from ids to labels, such as {"17": "refund"}.')
    given = dict(labels.items())
    keys = editing.keys_of(job.state.rows, given)
    voices = [voice._replace(use=Use.AUDIT) if _was_drawn_for_audit(job, key) else voice for key in keys]
    return _with_votes(job, keys, list(given.values()), voices, None, keys if voice.use == Use.AUDIT else [])


def with_sheets(job: Job, paths: Sequence[Path], annotators: Sequence[str], audit: bool, options: ReadOptions) -> Job:
    """Each sheet is one change. A sheet's own column of annotators wins over the name that goes with it."""
    read = [_read(job, path, name, options) for path, name in zip(paths, annotators, strict=True)]
    if read:
        sheets.check_agreement([filled for filled, _ in read])
    for path, (filled, listed) in zip(paths, read, strict=True):
        job = _with_sheet(job, path, filled, listed, audit)
    return job


def with_corpus(
    job: Job, corpus: Corpus, kind: Kind, intake: Intake | None = None, **options: Any
) -> tuple[Job, Intake]:
    """`options` are those of `corpus_change`."""
    corpus = without_model_answers(job, corpus)
    intake, settings = intake or matched(job.state, corpus), job.settings.labels
    change = corpus_change(
        job.state,
        corpus,
        intake,
        kind=kind,
        annotator=job.annotator,
        multi_label=settings.multi_label,
        blank=settings.blank,
        **options,
    )
    changed = job.after(change)
    was, now = job.state.votes, changed.state.votes
    keys = [key for key, _ in change.votes if is_disputed(now.get(key, ())) and now[key] != was.get(key)]
    if differing := changed.state.rows.known["id"].loc[list(dict.fromkeys(keys))].tolist():
        log.warning(_DIFFERING, corpus.name, first_few(differing))
    return changed, intake


def without_model_answers(job: Job, corpus: Corpus) -> Corpus:
    """A file of answers brings its rows, and only the labels that a person gave."""
    if not versions.is_file_of_answers(corpus.rows):
        return corpus
    plain = replace(corpus, rows=versions.without_answers(corpus.rows))
    own = _own_labels(job, corpus.rows, matched(job.state, plain).keys, corpus.name)
    return replace(plain, rows=plain.rows.assign(label=pd.array(own, "str")))


def remembered_reading(job: Job) -> ReadOptions:
    """A class of the run stays one in later files, even if it looks like a mark for "missing"."""
    earlier = ReadOptions(**job.state.reading)
    return replace(earlier, keep_labels=(*earlier.keep_labels, *classes_in_use(job.state)))


def _read(job: Job, path: Path, annotator: str, options: ReadOptions) -> tuple[pd.DataFrame, np.ndarray]:
    """The sheet's labelled rows, and the keys of all its rows."""
    table, rows = sheets.read_sheet(path, options, remembered_reading(job)), job.state.rows
    keys = sheets.keys_of_sheet(table, job.journal.row_versions)
    if versions.is_file_of_answers(table):
        table = table.assign(label=_own_labels(job, table, keys, str(path)))
    sheets.check_matched(path, table, keys, rows.ids, lambda name, text: rows.erased_key(name, text) is not None)
    blanks = ["", *map(label_key, job.settings.labels.blank)]
    is_filled = (keys != sheets.UNMATCHED) & ~table["label"].map(label_key).isin(blanks).to_numpy()
    named = table["annotator"][is_filled] if "annotator" in table else [""] * is_filled.sum()
    filled = {
        "key": keys[is_filled],
        "id": rows.known["id"].loc[keys[is_filled]].to_numpy(),
        "label": table["label"].to_numpy()[is_filled],
        "annotator": [annotator_named(name) if name.strip() else annotator for name in named],
        "place": [f"{path.name} line {line}" for line in table.index[is_filled]],
        # The sheet of `disagreements` shows the annotators' labels, so its own label is a decision between them.
        "settles": sum(column_of(name) in table for name in (*job.state.annotators, THE_FILE)) >= 2,
    }
    return pd.DataFrame(filled), keys[keys != sheets.UNMATCHED]


def _with_sheet(job: Job, path: Path, filled: pd.DataFrame, listed: np.ndarray, audit: bool) -> Job:
    state, vouched = job.state, list[int]()
    if audit:
        filled = filled[[not state.trains_on(key) for key in filled["key"].tolist()]]
        if filled.empty:
            raise InputError(f"{path} has no labelled row that the run was not trained on. Fill in a new audit sheet.")
        texts = state.rows.table["text"]
        unlisted = texts[~texts.index.isin(listed) & (texts.str.strip() != "")]
        is_census = len(known_among(job.all_labels, texts, unlisted)) == len(unlisted)
        untrained = [key for key in dict.fromkeys(listed.tolist()) if not state.trains_on(key)]
        if is_census and 2 * len(filled) > len(untrained):  # as fair as a draw, once its order is one
            vouched = np.random.default_rng(0).permutation(untrained).tolist()
    keys = filled["key"].tolist()
    is_audit = [audit or _was_drawn_for_audit(job, key) for key in keys]
    if not audit and (count := sum(each or key in state.audited for each, key in zip(is_audit, keys, strict=True))):
        log.info(
            "%s has %s of the audit. They are kept as an audit: they measure the model, and do not train it.",
            *(path, counted(count, "text")),
        )
    voices = [
        Vote(None, name, Origin.SHEET, Use.AUDIT if each else Use.TRAIN, settles=bool(settles))
        for name, settles, each in zip(filled["annotator"], filled["settles"], is_audit, strict=True)
    ]
    changed = _with_votes(job, keys, filled["label"].tolist(), voices, path.name, vouched)
    _report_differences(job, changed, path, filled)
    return changed


def _with_votes(
    job: Job, keys: list[int], typed: list[Any], voices: list[Vote], file: str | None, vouched: list[int]
) -> Job:
    change = editing.labels_change(
        job.state,
        keys,
        typed,
        voices,
        annotator=voices[0].annotator if voices else job.annotator,
        multi_label=job.multi_label,
        blank=job.settings.labels.blank,
        file=file,
        vouched=vouched,
    )
    return job.after(change)


def _was_drawn_for_audit(job: Job, key: int) -> bool:
    """A random sheet that was drawn before there was a model is an audit if it comes back after."""
    return job.has_had_a_model and job.state.sampling.get(key) == Sampling.RANDOM and not job.state.trains_on(key)


def _report_differences(before: Job, after: Job, path: Path, filled: pd.DataFrame) -> None:
    def own_label(job: Job, key: int, annotator: str) -> object:
        votes = (vote for vote in job.state.votes.get(key, ())[::-1] if vote.use != Use.WITHHELD)
        return next((vote.classes for vote in votes if vote.annotator.casefold() == annotator.casefold()), None)

    rows = list(filled[~filled["settles"]].itertuples())
    pairs = ((row.id, *(own_label(job, row.key, row.annotator) for job in (before, after))) for row in rows)
    if replaced := [name for name, old, new in pairs if old not in (None, new)]:
        log.warning(
            "%s replaces the earlier label of the ids %s. If somebody else filled it in, `hgcn undo` and read it again "
            "with --annotator NAME, which keeps both.",
            *(path, first_few(replaced)),
        )
    if differing := {row.id: None for row in rows if is_disputed(after.state.votes.get(row.key, ()))}:
        log.warning(_DIFFERING, path, first_few(differing))


def _own_labels(job: Job, table: pd.DataFrame, keys: np.ndarray, source: str) -> np.ndarray:
    texts, given = job.state.rows.known["text"], defaultdict[str, set[str]](set)
    voted = [(key, vote) for change in job.journal.changes for key, vote in change.votes if vote.use in GIVEN]
    for (_, vote), text in zip(voted, texts.reindex([key for key, _ in voted]).fillna(""), strict=True):
        if vote.classes is not None:
            renamed = sorted({job.state.former_names.get(name, name) for name in vote.classes})
            given[whole_text_key(text)] |= {label_key(as_cell(names)) for names in (vote.classes, renamed)}
    typed = table["text"].tolist() if "text" in table else texts.reindex(keys).fillna("").tolist()
    return versions.own_labels(table, _shown(job, keys, typed), lambda row: given[whole_text_key(typed[row])], source)


def _shown(job: Job, keys: np.ndarray, texts: list[str]) -> Iterator[Shown]:
    """What the run may have answered for these rows, the cheapest to work out first."""
    yield from versions.shown_by_versions(job.journal, keys)
    if (run := job.run) is None:
        return
    if job.graph_keys is not None and (places := job.state.rows.table.index.get_indexer(keys)).max() >= 0:
        own = replace(all_answers(job)[0], known={})
        yield Shown(own.labels[places], np.where(places < 0, np.nan, own.confidences[places]))
    if job.fit and job.fit.may_fit_again:
        new = predicted_answers(run, run.predict(texts), {})
        yield Shown(new.labels, new.confidences, _BATCH_TOLERANCE)
