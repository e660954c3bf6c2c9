"""Changes to the class tree: adding, renaming, moving, merging, splitting and removing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hgcn_pipeline.texts.answering import all_answers
from hgcn_pipeline.texts.job import Job
from hgcn_pipeline.texts.labels.cells import name_of
from hgcn_pipeline.texts.labels.class_files import read_class_file
from hgcn_pipeline.texts.labels.label_set import Origin
from hgcn_pipeline.texts.labels.tree import in_theme, leaf_of, theme_of
from hgcn_pipeline.texts.review.estimate import names_in
from hgcn_pipeline.texts.store import editing
from hgcn_pipeline.texts.store.changes import Kind
from hgcn_pipeline.texts.store.recording import classes_in_use
from stages.corpus import UNLABELLED, label_key
from stages.errors import InputError, counted, first_few
from stages.progress import log

Described = Mapping[Any, str | Sequence[str] | None] | Iterable[Any]


def with_classes(job: Job, classes: Described | Path, origin: Origin) -> Job:
    """A codebook may also split a class, and move those that the run has to other themes."""
    if not isinstance(classes, Path):
        return _declared(job, _listed(classes), origin, None)
    listed, splits = read_class_file(classes)
    log.info("Classes in %s (%d): %s", classes.name, len(listed), first_few(listed, 40))
    for old, parts in splits.items():
        if label_key(old) in map(label_key, job.all_labels.classes):  # else the file was read before
            job = with_class_split(job, old, {name: listed[name] for name in parts})
    if moves := _moves(job, listed):
        job = _renamed(job, moves)
    return _declared(job, listed, origin, classes.name)


def with_class_renamed(job: Job, old: Any, new: str | None, may_merge: bool = True) -> Job:
    """`old` may be a theme, whose classes all get the new one."""
    classes, key = job.all_labels.classes, label_key(name_of(old))
    members = [name for name in classes if key and label_key(theme_of(name)) == key]
    if not members or key in map(label_key, classes):
        return _renamed(job, {job.all_labels.class_named(old): new}, may_merge)
    if new is None:
        raise InputError(f"{old} is a theme. Remove its classes one by one, or move them out of it.")
    return _renamed(job, {name: in_theme(new, name) for name in members}, may_merge)


def with_class_moved(job: Job, name: Any, theme: str | None) -> Job:
    old = job.all_labels.class_named(name)
    themes = {label_key(theme_of(each)): theme_of(each) for each in job.all_labels.classes}
    return _renamed(job, {old: in_theme(themes.get(label_key(theme or ""), theme), old)}, may_merge=False)


def with_class_split(job: Job, name: Any, parts: Described) -> Job:
    old, listed = job.all_labels.class_named(name), _listed(parts)
    if len(listed) < 2:
        raise InputError(f"A class is split into two or more. Name the parts of {old!r}, or rename it instead.")
    return job.after(editing.split_change(job.state, old, listed, annotator=job.annotator, multi_label=job.multi_label))


def without_blank_classes(job: Job) -> Job:
    """`--blank-label` also holds for the labels that a run has already."""
    if not (blanks := set(map(label_key, job.settings.labels.blank))):
        return job
    return _renamed(job, dict.fromkeys(name for name in sorted(classes_in_use(job.state)) if label_key(name) in blanks))


def class_sizes(job: Job) -> Counter[str]:
    """How many texts have each class now, by a label or by the model's answer."""
    sizes = Counter(dict.fromkeys(job.all_labels.classes, 0))
    for cell, count in Counter(all_answers(job)[0].labels.tolist()).items():
        sizes.update(dict.fromkeys((names_in(cell) if job.multi_label else {cell}) - {UNLABELLED}, count))
    return sizes


def preview_of(before: Job, after: Job) -> list[str]:
    """A sentence for each change that leads from one to the other."""
    lines, sizes = [], class_sizes(before)
    for change in after.journal.changes[len(before.journal.changes) :]:
        olds = [step["old"] for step in change.details["steps"]] if change.kind == Kind.RENAME else []
        reach = f" That concerns the answers of {counted(sum(sizes[old] for old in olds), 'text')}." if olds else ""
        lines.append(f"{change.summary}.{reach}")
    return lines


def _listed(classes: Described) -> dict[Any, Sequence[str]]:
    described = classes if isinstance(classes, Mapping) else dict.fromkeys(classes)
    return {name: [texts] if isinstance(texts, str) else texts or [] for name, texts in described.items()}


def _declared(job: Job, listed: Mapping[Any, Sequence[str]], origin: Origin, file: str | None) -> Job:
    change = editing.classes_change(
        job.state, listed, annotator=job.annotator, origin=origin, multi_label=job.multi_label, file=file
    )
    return job.after(change)


def _renamed(job: Job, names: Mapping[str, str | None], may_merge: bool = True) -> Job:
    change = editing.rename_change(job.state, names, annotator=job.annotator, multi_label=job.multi_label)
    if taken := [step["new"] for step in change.details["steps"] if step["merges"] and not may_merge]:
        raise InputError(f"There is a class {taken[0]!r} already. Merge the two, or give one of them another name.")
    return job.after(change) if change.details["steps"] else job


def _moves(job: Job, listed: Iterable[str]) -> dict[str, str]:
    """The run's classes that a file lists under another theme."""
    keys = set(map(label_key, listed))
    unlisted = [name for name in job.all_labels.classes if label_key(name) not in keys]
    fresh = [
        name for name in listed if theme_of(name) and label_key(name) not in map(label_key, job.all_labels.classes)
    ]
    fresh = [name for name in fresh if name not in job.state.former_names]  # the file is older than a move
    old_leaves, new_leaves = (Counter(label_key(leaf_of(name)) for name in names) for names in (unlisted, fresh))
    moved = {key: name for name in fresh if old_leaves[key := label_key(leaf_of(name))] == new_leaves[key] == 1}
    return {name: moved[key] for name in unlisted if (key := label_key(leaf_of(name))) in moved}
