"""What the user is told before and after a language model is asked."""

from collections import Counter
from dataclasses import dataclass, field

from hgcn_pipeline.texts.asking.replies import Outcome
from stages.errors import counted


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Print it."""

    model: str
    url: str | None
    texts: int
    """The most that will be asked about, one a request."""
    examples: int
    """The labelled texts that go with each of them."""
    earlier: int = 0
    """How much of the budget an interrupted `ask` has spent."""

    def __str__(self) -> str:
        resumed = (
            f"Continuing an interrupted ask, which got {counted(self.earlier, 'answer')}. " if self.earlier else ""
        )
        if not self.texts:
            return f"{resumed}There is no text left to ask {self.model} about."
        place = f"at {self.url}" if self.url else "on this machine"
        examples = f", and {self.examples:,} of your labelled texts as examples" if self.examples else ""
        return (
            f"{resumed}Up to {counted(self.texts, 'text')} will go to {self.model} {place}, one at a time, with the "
            f"classes' names and descriptions{examples}.{'' if self.url else ' No text leaves this machine.'}"
        )


@dataclass(kw_only=True)
class Usage:
    read: int = 0
    written: int = 0
    uncounted: int = 0
    """The replies for which the server gave no count."""

    def add(self, tokens: tuple[int, int] | None) -> None:
        read, written = tokens or (0, 0)
        self.read, self.written, self.uncounted = (
            self.read + read,
            self.written + written,
            self.uncounted + (not tokens),
        )

    def __str__(self) -> str:
        if self.uncounted and not self.read:
            return "The server did not say how many tokens were used."
        rest = f" The server gave no count for {counted(self.uncounted, 'request')}." if self.uncounted else ""
        return f"Tokens used: {self.read + self.written:,} ({self.read:,} read and {self.written:,} written).{rest}"


@dataclass(kw_only=True)
class Asked:
    """Print it."""

    plan: Plan
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    tokens: Usage = field(default_factory=Usage)
    checked: int = 0
    """The texts that have both this model's reply and a person's training label."""
    agreed: int = 0
    stopped: bool = False
    weight: float | None = None
    """The share of the run's scores that comes from a fit with the model's labels. None before a fit."""

    @property
    def texts(self) -> int:
        return self.outcomes.total()

    @property
    def labelled(self) -> int:
        return self.outcomes[Outcome.LABELLED]

    def __str__(self) -> str:
        others = ", ".join(f"{n:,} {outcome}" for outcome, n in self.outcomes.items() if outcome != Outcome.LABELLED)
        parts = [
            "Stopped." * self.stopped,
            f"{self.plan.model} labelled {self.labelled:,} of {counted(self.texts, 'text')}.",
            f"The others have no label: {others}." * bool(others),
            f"It agrees with {self.agreed:,} of the {counted(self.checked, 'label')} of yours that it was not shown."
            * bool(self.checked),
            str(self.tokens),
            "" if self.weight is None else described_weight(self.plan.model, self.weight),
        ]
        return " ".join(filter(None, parts))


def described_weight(model: str, weight: float) -> str:
    if weight:
        return f"A fit with the labels from {model} now makes up {weight:.0%} of the run's scores."
    return (
        f"The labels from {model} are left out of the fit, as they conflict with the classes' names or your labels. "
        "If the model is right, label a few texts of each class yourself, and train again."
    )
