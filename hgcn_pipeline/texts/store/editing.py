"""What people ask for, as changes: labels, classes and draws."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hgcn_pipeline.texts.labels.cells import as_cell, name_of, parse_cells
from hgcn_pipeline.texts.labels.label_set import LabelSet, Origin, Use
from hgcn_pipeline.texts.labels.notices import log_classes
from hgcn_pipeline.texts.labels.supervision import Sampling
from hgcn_pipeline.texts.labels.tree import by_leaf
from hgcn_pipeline.texts.store.changes import Change, Kind, Vote, as_ranges
from hgcn_pipeline.texts.store.recording import classes_in_use
from hgcn_pipeline.texts.store.rows import Rows
from hgcn_pipeline.texts.store.state import State
from hgcn_pipeline.texts.store.votes import of_people
from stages.corpus import UNLABELLED, label_key, merge_spellings
from stages.errors import InputError, counted, first_few


def keys_of(rows: Rows, ids: Iterable[Any]) -> list[int]:
    names = [name_of(name).strip() for name in ids]
    places = rows.places_of(names)
    if unknown := [name for name, place in zip(names, places, strict=True) if place < 0]:
        raise InputError(f"No text has the id {first_few(map(repr, unknown))}. Use the ids of the `id` column.")
    return rows.order[places].tolist()


def labels_change(
    state: State,
    keys: Sequence[int],
    typed: Sequence[Any],
    voices: Sequence[Vote],
    *,
    annotator: str,
    multi_label: bool,
    blank: Collection[str],
    file: str | None = None,
    vouched: Sequence[int] = (),
) -> Change:
    """Each of `voices` is the vote for its key, but for the classes. The user vouches for `vouched` being random."""
    parsed = parse_cells(typed, multi_label=multi_label, known={*state.names, *state.former_names}, blank=blank)
    votes = [(key, voice._replace(classes=names)) for key, voice, names in zip(keys, voices, parsed, strict=True)]
    if file:
        log_classes(file, parsed)
    given = {name for names in parsed for name in names or ()}
    details = {"file": file} if file else {"values": own_values(typed, given - state.names)}
    undrawn = [key for key in vouched if state.sampling.get(key) != Sampling.RANDOM]
    if undrawn:
        details |= _random_draw(state, is_audit=True)
        votes = [(key, vote._replace(sampling=Sampling.RANDOM)) for key, vote in votes]
    summary = f"Read {counted(len(votes), 'label')} from {file}" if file else f"Labelled {counted(len(votes), 'text')}"
    if not file and len(set(parsed)) == 1:
        summary += f" as {as_cell(parsed[0])}" if parsed[0] is not None else ""
        summary = summary if parsed[0] is not None else f"Took back {counted(len(votes), 'label')}"
    return Change(
        kind=Kind.LABELS,
        annotator=annotator,
        origin=voices[0].origin if voices else Origin.PYTHON,
        summary=summary,
        details=details,
        votes=votes,
        keys=np.array(undrawn) if undrawn else None,
    )


def classes_change(
    state: State,
    described: Mapping[Any, Sequence[str]],
    *,
    annotator: str,
    origin: Origin,
    multi_label: bool,
    file: str | None = None,
) -> Change:
    """Descriptions replace any earlier ones. A class that its file lists no more is dropped, but for its labels."""
    names, declared = _spelt(map(name_of, described), state.names), dict[str, list[str]]()
    for name, texts in zip(names, described.values(), strict=True):
        declared.setdefault(_checked(name, state, multi_label), []).extend(text for text in texts if text.strip())
    if file and (
        outdated := declared.keys() & {*state.former_names, *state.split} & set(state.class_files.get(file, ()))
    ):
        declared = {name: texts for name, texts in declared.items() if name not in outdated}  # renamed since
    dropped = sorted(state.declared.keys() & set(state.class_files.get(file or "", ())) - set(names))
    values = own_values(described, set(names) - state.names)
    summary = f"Described or added {counted(len(declared), 'class')}: {first_few(declared, 3)}"
    details = {"described": declared, "dropped": dropped, "file": file, "values": values}
    return Change(kind=Kind.CLASSES, annotator=annotator, origin=origin, summary=summary, details=details)


def rename_change(state: State, names: Mapping[str, str | None], *, annotator: str, multi_label: bool) -> Change:
    """From old names to new ones. The name of another class merges the two, and None removes the class."""
    classes, steps, said = classes_in_use(state), [], []
    for old, typed in names.items():
        classes.discard(old)
        new = None if typed is None else _checked(merge_spellings([name_of(typed)], classes)[0], state, multi_label)
        if new != old:
            labels = _labels_of(state, old)
            merged = (
                f"merged the class {old}, with {labels}, into {new}" if new in classes else f"renamed {old} to {new}"
            )
            said.append(f"removed the class {old}, with {labels}" if new is None else merged)
            steps.append({"old": old, "new": new, "merges": new in classes})
        classes.update(filter(None, [new]))
    summary, details = first_few(said, 3), {"steps": steps, "multi_label": multi_label}
    return Change(kind=Kind.RENAME, annotator=annotator, summary=summary[:1].upper() + summary[1:], details=details)


def split_change(
    state: State, old: str, parts: Mapping[Any, Sequence[str]], *, annotator: str, multi_label: bool
) -> Change:
    """The class gives way to its parts, and its labels are asked again."""
    names = merge_spellings(map(name_of, parts), state.names)
    described = {
        _checked(name, state, multi_label): list(texts) for name, texts in zip(names, parts.values(), strict=True)
    }
    summary = f"Split {old} into {first_few(described, 3)}: its {_labels_of(state, old)} will be asked again"
    steps = [{"old": old, "new": None, "merges": False, "parts": list(described)}]
    details = {"steps": steps, "described": described, "multi_label": multi_label}
    return Change(kind=Kind.RENAME, annotator=annotator, summary=summary, details=details)


def draw_change(state: State, keys: np.ndarray, sampling: Sampling, *, is_audit: bool, annotator: str) -> Change:
    """Before there is a model, a random sheet may still be used for training, and so is no audit yet."""
    summary = {Sampling.RANDOM: "Drew {} at random", Sampling.TYPICAL: "Suggested {} for their variety"}
    details = _random_draw(state, is_audit) if sampling == Sampling.RANDOM else {"sampling": sampling.name.lower()}
    said = summary.get(sampling, "Suggested {} for their uncertainty").format(counted(len(keys), "text"))
    return Change(kind=Kind.DRAW, annotator=annotator, summary=said, details=details, keys=keys)


def shots_change(drawn: LabelSet, keys: np.ndarray, shots: int, annotator: str) -> Change:
    return Change(
        kind=Kind.SHOTS,
        annotator=annotator,
        summary=f"Withheld all but {counted(shots, 'label')} of each class",
        details={"withheld": as_ranges(keys[drawn.rows(Use.WITHHELD)])},
        keys=keys[drawn.rows(Use.TRAIN)],
    )


def own_values(values: Iterable[Any], names: Collection[str]) -> dict[str, Any]:
    """For classes that were named in Python, the commonest of the values that each was typed as."""
    single = (item for value in values for item in (value if pd.api.types.is_list_like(value) else [value]))
    by_key, found = {label_key(name): name for name in names}, dict[str, Any]()
    for (_, value), _ in Counter((type(item), item) for item in single).most_common() if names else ():
        if (name := by_key.get(label_key(name_of(value)))) is not None:
            found.setdefault(name, value.item() if isinstance(value, np.generic) else value)
    return {name: value for name, value in found.items() if type(value) is not str or value != name}


def _labels_of(state: State, name: str) -> str:
    votes = (of_people(votes) for votes in state.votes.values())
    return counted(sum(any(name in (vote.classes or ()) for vote in each) for each in votes), "label")


def _spelt(names: Iterable[str], known: Collection[str]) -> list[str]:
    """The class that each name means. That of a theme may go by its own name, where no other class has it."""
    leaves = by_leaf(known)
    return [name if name in known else leaves.get(label_key(name), name) for name in merge_spellings(names, known)]


def _random_draw(state: State, is_audit: bool) -> dict[str, Any]:
    return {"sampling": "random", "is_audit": is_audit, "population": as_ranges(state.rows.order)}


def _checked(name: str, state: State, multi_label: bool) -> str:
    if name == UNLABELLED:
        raise InputError("A class needs a name. Type one.")
    if multi_label and parse_cells([name], multi_label=True, known=state.names) != [(name,)]:
        raise InputError(f"{name!r} would be read as several labels, or as none. Give the class another name.")
    return name
