"""Every change that the page can ask for. Each returns what it replaces or merges, which the user must agree to."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from hgcn_pipeline.texts.labels.label_set import GIVEN, Origin
from hgcn_pipeline.texts.project import Opinion, Project
from hgcn_pipeline.web.app.filtering import Filter, takes_bulk_label
from hgcn_pipeline.web.app.view import GROUP, KEEP, OVERLAP, SKIP, TITLE, UNSKIP, View
from hgcn_pipeline.web.app.workbench import Workbench
from hgcn_pipeline.web.contract import Strict, Text
from stages.corpus import label_key, whole_text_key
from stages.errors import InputError, counted, first_few


@dataclass(frozen=True)
class Desk:
    """`project` is a copy of the view's, to be changed."""

    bench: Workbench
    view: View
    project: Project
    person: str

    def label(self, ids: list[str], classes: list[str] | None, settle: bool = False) -> None:
        before = self.project.revision
        self.project.label(dict.fromkeys(ids, classes), annotator=self.person, origin="page", settle=settle)
        if ids and classes is not None and self.project.revision == before:
            raise InputError(f"{first_few(classes)} is no longer a class. Choose another.")

    def is_anothers(self, opinion: Opinion) -> bool:
        return opinion.origin != Origin.CORPUS and opinion.annotator.casefold() != self.person.casefold()

    def size_of(self, name: str) -> str:
        labels = self.view.project.labels.sizes(*GIVEN)[name]
        return f"“{name}” ({counted(labels, 'label')}, {counted(self.view.sizes.get(name, 0), 'text')})"


class Label(Strict):
    """One person's own label, for a text that was dealt to them."""

    kind: Literal["label"]
    id: Text
    classes: list[Text]

    def apply(self, desk: Desk) -> None:
        desk.label([self.id], self.classes)


class Correct(Strict):
    """A decision in view of the texts' present labels, which it overrules. No classes at all takes those back."""

    kind: Literal["correct"]
    ids: list[Text] = Field(min_length=1)
    classes: list[Text] | None

    def apply(self, desk: Desk) -> str | None:
        view, labels = desk.view, desk.view.project.labels
        ids = self.ids if self.classes is not None else self._with_repeats(view)
        said = [(text_id, opinion) for text_id in ids for opinion in view.opinions.get(text_id, ())]
        filed = {text_id for text_id, opinion in said if opinion.origin == Origin.CORPUS}
        theirs = {text_id: opinion.annotator for text_id, opinion in said if desk.is_anothers(opinion)}
        if self.classes is None and theirs:
            names = first_few(sorted(set(theirs.values())))
            raise InputError(f"Only {names} can take back their own labels. You can choose another class instead.")
        overruled = set() if self.classes is None else {*filed, *theirs}
        desk.label([text_id for text_id in ids if text_id not in overruled], self.classes)
        desk.label([text_id for text_id in ids if text_id in overruled], self.classes, settle=True)

        now = {text_id: label.classes for text_id, label in desk.project.labels.by_id.items()}
        stood = {text_id for text_id, _ in said if text_id in labels.by_id and text_id not in labels.disputed}
        lost = {text_id for text_id in stood if now.get(text_id) != labels.by_id[text_id].classes}
        audited, repeats = int(view.is_drawn[list(map(view.row_of, ids))].sum()), len(ids) - len(self.ids)
        counts = {
            f"This {'takes back' if self.classes is None else 'replaces'} {counted(len(lost), 'label')}.": len(lost),
            f"Other people gave {len(lost & theirs.keys()):,} of them.": len(lost & theirs.keys()),
            f"Repeats share a label, so that includes {counted(repeats, 'other text')}.": repeats,
            f"The audit has {counted(audited, 'text')} among these, and its labels should be given blind.": audited,
        }
        sentences = [sentence for sentence, count in counts.items() if count]
        is_plain = len(ids) == len(lost) == len(sentences) == 1  # one's own label, which is on show
        return None if is_plain else " ".join(sentences)

    def _with_repeats(self, view: View) -> list[str]:
        sthin, rows = view.project.graph, list(map(view.row_of, self.ids))
        texts = set(map(whole_text_key, sthin.rows["text"].iloc[rows]))
        alike = sthin.rows.loc[np.isin(sthin.repeat_groups, sthin.repeat_groups[rows]), ["id", "text"]]
        repeats = (name for name, text in alike.to_numpy() if name in view.opinions and whole_text_key(text) in texts)
        return list(dict.fromkeys([*self.ids, *repeats]))


class LabelMatching(Strict):
    kind: Literal["label matching"]
    filter: Filter
    expected: int
    classes: list[Text]

    def apply(self, desk: Desk) -> str | None:
        view = desk.view
        ids = view.corpus.ids[self.filter.matches(desk.bench, view) & takes_bulk_label(view)].tolist()
        desk.label(ids, self.classes)
        changed = f"The answers have changed meanwhile. This now labels {counted(len(ids), 'text')}."
        return changed if len(ids) != self.expected else None


class Note(Strict):
    """A text is skipped, or its doubted label is kept."""

    kind: Literal["skip", "keep"]
    id: Text

    def apply(self, desk: Desk) -> None:
        name, summary = (
            (SKIP, "Skipped a text") if self.kind == "skip" else (KEEP, "Kept a label that the model doubts")
        )
        desk.project.mark(name, summary, [self.id])


class Unskip(Strict):
    kind: Literal["unskip"]
    ids: list[Text]

    def apply(self, desk: Desk) -> None:
        desk.project.mark(UNSKIP, f"Asked again for {counted(len(self.ids), 'skipped text')}", self.ids)


class Described(Strict):
    name: Text
    description: list[Text] = Field([])
    typical: list[Text] = Field([])
    """If it was a group, the ids by which that is known again."""


class AddClasses(Strict):
    kind: Literal["add classes"]
    classes: list[Described] = Field(min_length=1)

    def apply(self, desk: Desk) -> str | None:
        """A name that is there already gains the description, and loses none."""
        labels, listed = desk.view.project.labels, dict[str, list[str]]()
        known = {label_key(name): name for name in labels.classes}
        for each in self.classes:
            name = known.get(label_key(each.name), each.name)
            listed[name] = list(dict.fromkeys([*listed.get(name, labels.declared.get(name, ())), *each.description]))
        desk.project.add_classes(listed, origin="page")
        _mark_groups(desk, self.classes)
        joined = [known[key] for each in self.classes if each.description and (key := label_key(each.name)) in known]
        return (
            f"There is already {first_few(map(desk.size_of, joined))}. This adds to its description."
            if joined
            else None
        )


class EditClass(Strict):
    kind: Literal["edit class"]
    old: Text
    """A class or a theme."""
    new: Text | None
    """Another class's name merges the two, and None deletes the class."""
    description: list[Text] | None = None

    def apply(self, desk: Desk) -> str | None:
        project, before = desk.project, desk.view.project.classes
        if self.description is not None and tuple(self.description) != project.labels.declared.get(self.old, ()):
            project.add_classes({project.labels.class_named(self.old): self.description}, origin="page")
        if self.new != self.old:
            project.rename_class(self.old, self.new)
        if self.new is None:
            return f"This deletes the class {desk.size_of(self.old)}, and takes its labels back."
        if len(project.classes) == len(before):
            return None
        if self.old not in before:
            return f"This merges the {counted(len(before) - len(project.classes), 'class')} that both themes have."
        return f"This merges {desk.size_of(self.old)} into {desk.size_of(project.labels.class_named(self.new))}."


class SplitClass(Strict):
    kind: Literal["split class"]
    name: Text
    parts: list[Described]

    def apply(self, desk: Desk) -> str:
        desk.project.split_class(self.name, {each.name: each.description for each in self.parts})
        _mark_groups(desk, self.parts)
        parts = counted(len(self.parts), "class")
        return f"This replaces {desk.size_of(self.name)} by {parts}. Its labelled texts come up again under Label."


class SetOverlap(Strict):
    kind: Literal["overlap"]
    share: float = Field(ge=0, le=1)

    def apply(self, desk: Desk) -> None:
        desk.project.mark(OVERLAP, f"Set the overlap to {self.share:.0%}", value=self.share)


class Rename(Strict):
    kind: Literal["rename"]
    title: str = Field(max_length=200)

    def apply(self, desk: Desk) -> None:
        if not (title := " ".join(self.title.split())):
            raise InputError("A project needs a name. Type one.")
        desk.project.mark(TITLE, f"Named the project {title}", value=title)


class Undo(Strict):
    kind: Literal["undo"]
    request: Text

    def apply(self, desk: Desk) -> str | None:
        """What was refused, or is undone already, needs nothing."""
        step = next((step for step in desk.project.steps() if step.request == self.request), None)
        for token in reversed(step.tokens) if step else ():
            desk.project.undo(token)
        if gone := desk.view.project.size - desk.project.size:
            return f"This changes the number of texts from {desk.project.size + gone:,} to {desk.project.size:,}."
        is_theirs = step and step.tokens and step.kind != "ask" and step.annotator.casefold() != desk.person.casefold()
        return f"This takes back what {step.annotator} did: {step.summary}." if step and is_theirs else None


Edit = Annotated[
    Label | Correct | LabelMatching | Note | Unskip | AddClasses | EditClass | SplitClass | SetOverlap | Rename | Undo,
    Field(discriminator="kind"),
]


def _mark_groups(desk: Desk, classes: list[Described]) -> None:
    if groups := [each.typical for each in classes if each.typical]:
        ids = [text_id for typical in groups for text_id in typical]
        desk.project.mark(GROUP, f"Used {counted(len(groups), 'group')}", ids)
