"""A language model's labels in a history: one change for the `ask`, and one for each reply, which is undone with it."""

from hgcn_pipeline.texts.labels.cells import Names
from hgcn_pipeline.texts.labels.label_set import Origin, Use
from hgcn_pipeline.texts.store.changes import Change, Kind, Vote
from hgcn_pipeline.texts.store.journal import Journal
from hgcn_pipeline.texts.store.recording import recorded
from stages.errors import counted


def ask_change(model: str, budget: int, annotator: str) -> Change:
    """It has no URL, so that no run can make a later command send anything."""
    summary = f"Asked {model} about up to {counted(budget, 'text')}"
    details = {"model": model, "budget": budget}
    return Change(kind=Kind.ASK, annotator=annotator, origin=Origin.MODEL, summary=summary, details=details)


def with_reply(journal: Journal, ask: Change, key: int, classes: Names | None) -> Journal:
    """An `ask` enters the history with its first reply. One with no `classes` is kept too, so as not to ask twice."""
    if all(change.token != ask.token for change in journal.changes):
        journal = journal.plus(ask)
    model = ask.details["model"]
    votes = [(key, Vote(classes, model, Origin.MODEL, Use.ASKED))]
    return recorded(
        journal, Change(kind=Kind.REPLY, annotator=model, origin=Origin.MODEL, details={"ask": ask.token}, votes=votes)
    )


def to_continue(journal: Journal, model: str, budget: int, is_fitted: bool) -> tuple[Change | None, int]:
    """The model's last `ask` and its number of replies, if it had this budget and was cut short, even in its fit."""
    asks = [change for change in journal.live(Kind.ASK) if change.details["model"] == model]
    if not asks or asks[-1].details["budget"] != budget:
        return None, 0
    replies = journal.replies_to[asks[-1].token]
    awaits_its_fit = journal.changes[-1] is replies[-1] and not is_fitted
    return (asks[-1], len(replies)) if len(replies) < budget or awaits_its_fit else (None, 0)
