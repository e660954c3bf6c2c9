"""The settings and presets of short text classification."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from graph_builders.sthin.settings import SthinSettings
from hgcn_pipeline.settings import Changes, TaskSettings
from stages.settings import Settings, ablation, newer_setting

NodeType = Literal["doc", "topic", "entity", "word"]


class LabelSettings(Settings):
    validation: float = Field(0, ge=0, lt=1, description="The share of each class's labels kept for early stopping.")
    other: str | None = Field(None, min_length=1, description="A catch-all class, for texts far from every class.")
    descriptions: str | None = Field(None, description="A file of `label` and `text`, or `names`: extra evidence.")
    multi_label: bool = Field(False, description="A text may have several classes, written as `a; b`, or none.")
    blank: tuple[str, ...] = Field((), description="Values of a label's cell that mean unlabelled, such as `n/a`.")


class ModelSettings(Settings):
    hidden: int = Field(64, ge=1, description="The width of the hidden layer.")
    dropout: float = Field(0.0, ge=0, lt=1, description="The dropout on the hidden layer.")
    removal_rate: float = Field(0.05, ge=0, lt=1, description="The share of edges removed in each training step.")
    attention: Literal["printed", "released", "weighted"] = Field("weighted", description="The dual attention's form.")
    type_attention: bool = ablation(True)
    node_attention: bool = ablation(True)
    residual: bool = Field(True, description="A node keeps its own state, and adds its messages through a gate.")
    reads: tuple[NodeType, ...] = Field(
        ("doc", "topic", "entity", "word"), description="The node types that send messages."
    )
    direct_scores: bool = ablation(True, before=False)  # the evidence of words and of a tuned encoder


class TrainingSettings(Settings):
    self_training: bool = Field(
        True, description="Weigh evidence, which needs an encoder. If false, train the paper's convolutions."
    )
    tuning: Literal["auto", "always", "never"] = newer_setting(
        "auto", before="never", description="Tune the first encoder. `auto` lets the labels decide."
    )
    epochs: int = Field(40, ge=1, description="The most passes over the training data.")
    patience: int = Field(10, ge=1, description="Stop after this many epochs without a lower validation loss.")
    learning_rate: float = Field(0.03, gt=0, description="Adam's learning rate.")
    weight_decay: float = Field(5e-4, ge=0, description="λ, the L2 penalty.")
    sample_above: int = Field(30_000, ge=0, description="With more texts, train on sampled neighbourhoods.")
    max_texts: int = newer_setting(
        200_000, before=0, ge=0, description="A file with more texts is trained on a sample. 0 uses all."
    )
    sample_share: float = newer_setting(
        0.5, before=0.25, gt=0, le=1, description="The size of that sample, as a share of `max_texts`."
    )
    checkpoint_seconds: float = Field(60, ge=0, description="The time between checkpoints.")


class TextSettings(SthinSettings, TaskSettings):
    labels: LabelSettings = LabelSettings()
    model: ModelSettings = ModelSettings()
    training: TrainingSettings = TrainingSettings()
    custom: dict[str, Any] = Field({}, description="Any `custom.NAME` is handed to your own model.")

    presets: ClassVar[dict[str, Changes]] = {
        "default": {},
        "accurate": {"encoder.size": "base"},
        "quick": {
            "encoder.max_tokens": 48,
            "encoder.windows": False,
            "encoder.count": 1,
            "topics.sweeps": 20,
            "topics.max_biterms": 150_000,
            "training.epochs": 20,
        },
        "paper": {
            "cleaning.enabled": False,
            "encoder.name": "none",
            "topics.sweeps": 250,
            "topics.max_biterms": 500_000,
            "labels.validation": 0.5,
            "model.hidden": 512,
            "model.dropout": 0.8,
            "model.attention": "printed",
            "model.residual": False,
            "model.reads": ("doc", "topic", "entity"),
            "training.self_training": False,
            "training.epochs": 200,
            "training.learning_rate": 0.005,
            "training.weight_decay": 5e-6,
        },
    }

    @model_validator(mode="after")
    def _has_the_encoder_it_needs(self) -> Self:
        needs = {
            "training.self_training": self.training.self_training,
            "--other": self.labels.other,
            "--classes": self.labels.descriptions,
        }
        for name, wanted in needs.items():
            if wanted and self.encoder.name == "none":
                raise ValueError(f"{name} needs an encoder. Leave it off, or use the default preset.")
        if self.labels.descriptions and not self.training.self_training:
            raise ValueError("--classes needs training.self_training. Leave it off, or use the default preset.")
        return self
