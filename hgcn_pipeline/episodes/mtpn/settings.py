"""MTPN's settings and presets."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from hgcn_pipeline.episodes.settings import HEAD_MEANING, SIX_LAYER_ENCODER, BackboneSettings, EvaluationSettings, Head
from hgcn_pipeline.settings import Changes, TaskSettings
from stages.settings import Settings, ablation, newer_setting

ATTENTION_HEADS = 4

Generator = Literal["bigru-attention", "bigru", "attention", "transformer", "mean", "max", "median"]


class LanguageModelSettings(Settings):
    steps: int = Field(0, ge=0, description="Steps of masked-language-model training on the source domains.")
    batch: int = Field(16, ge=1, description="Texts in a step.")
    learning_rate: float = Field(2e-5, gt=0, description="The encoder's peak learning rate.")


class SummariserSettings(Settings):
    tokens: Literal["contextual", "static"] = ablation("contextual")  # the encoder's last layer, or its input table
    sentence_vector: Literal["mean", "cls", "none"] = Field(
        "mean", description="The sentence vector that is added to each token vector."
    )
    kind: Literal["lf-transformer", "transformer", "bigru", "none"] = ablation("lf-transformer")
    layers: int = Field(2, ge=1, le=24, description="The number of layers of the LF-Transformer.")
    width: int = Field(
        128, ge=8, le=4096, multiple_of=ATTENTION_HEADS, description="The hidden size of the LF-Transformer."
    )
    projection: bool = ablation(True)


class LossSettings(Settings):
    auxiliary: float = Field(1.0, ge=0, description="σ, the weight of the auxiliary classification loss.")
    metric: float = Field(1.0, ge=0, description="τ, the weight of the metric loss.")

    @model_validator(mode="after")
    def _one_is_on(self) -> Self:
        if self.auxiliary == self.metric == 0:
            raise ValueError("with both weights at 0 nothing is learned. Raise one.")
        return self


class SentimentEpisodeSettings(Settings):
    head: Head = Field("own", description=HEAD_MEANING)
    steps: int = Field(480, ge=0, description="Steps of training with both losses.")
    batch: int = Field(2, ge=1, description="Episodes in a step.")
    shots: int = Field(3, ge=1, description="Supports per class in these episodes.")
    queries: int = Field(5, ge=1, description="Queries per class, on average.")
    balanced: bool = Field(False, description="Draw equally many queries per class, to learn no class prior.")
    learning_rate: float = Field(1e-3, gt=0, description="The peak learning rate of all but the encoder.")
    tune_encoder: bool = Field(True, description="Tune the encoder too. Otherwise its outputs are cached.")
    encoder_learning_rate: float = Field(1e-4, gt=0, description="The encoder's peak learning rate.")
    texts: int = Field(5000, ge=20, description="Source texts whose vectors are cached for training.")


class PrototypeSettings(Settings):
    generator: Generator = ablation("bigru-attention")
    steps: int = Field(
        600, ge=0, description="Steps that train the BiGRU on cached vectors. With 0, the episodes train it."
    )
    learning_rate: float = Field(2e-3, gt=0, description="The peak learning rate of those steps.")


class PriorSettings(Settings):
    steps: int = newer_setting(
        150,
        before=0,
        ge=0,
        description="Steps that fit how supports weigh and move the priors. 0 turns them off.",
    )
    names: bool = newer_setting(
        True, before=False, description="Class names with a clear meaning help to decide which class is which."
    )


_PAPER: Changes = {
    "reader.sentence_vector": "cls",
    "reader.layers": 3,
    "episodes.batch": 1,
    "episodes.shots": 5,
    "episodes.balanced": True,
    "prototypes.steps": 0,
    "priors.steps": 0,
}


class SentimentSettings(TaskSettings):
    encoder: BackboneSettings = BackboneSettings(name="intfloat/e5-small-v2", max_tokens=160)
    language_model: LanguageModelSettings = LanguageModelSettings()
    reader: SummariserSettings = SummariserSettings()
    losses: LossSettings = LossSettings()
    episodes: SentimentEpisodeSettings = SentimentEpisodeSettings()
    prototypes: PrototypeSettings = PrototypeSettings()
    priors: PriorSettings = PriorSettings()
    evaluation: EvaluationSettings = EvaluationSettings(episodes=500)

    presets: ClassVar[dict[str, Changes]] = {
        "default": {},
        "quick": {
            "encoder.max_tokens": 96,
            "episodes.tune_encoder": False,
            "episodes.steps": 250,
            "episodes.texts": 4000,
            "prototypes.steps": 400,
        },
        "paper": _PAPER
        | {
            "encoder.name": "google-bert/bert-base-uncased",
            "encoder.max_tokens": 256,
            "encoder.tuned_layers": 12,
            "encoder.dropout": True,
            "language_model.steps": 5000,
            "reader.width": 768,
            "episodes.steps": 10_000,
            "episodes.learning_rate": 1e-4,
            "episodes.encoder_learning_rate": 2e-5,
        },
        "paper-small": _PAPER
        | {
            "encoder.name": SIX_LAYER_ENCODER,
            "encoder.max_tokens": 96,
            "language_model.steps": 300,
            "episodes.steps": 2500,
        },
    }

    @property
    def auxiliary_weight(self) -> float:
        """The rivals have one task."""
        return self.losses.auxiliary if self.episodes.head == "own" else 0

    @property
    def has_priors(self) -> bool:
        """They are the auxiliary classifier's outputs, so that must be trained."""
        return bool(self.priors.steps and self.auxiliary_weight)
