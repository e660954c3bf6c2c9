"""ACNet's settings and presets."""

from typing import ClassVar, Literal

from pydantic import Field

from hgcn_pipeline.episodes.settings import HEAD_MEANING, SIX_LAYER_ENCODER, BackboneSettings, EvaluationSettings, Head
from hgcn_pipeline.settings import Changes, TaskSettings
from stages.settings import Settings, ablation, newer_setting


class RelationEncoderSettings(BackboneSettings):
    reads: Literal["entities", "cls"] = Field(
        "entities", description="A sentence's vector: its two marked entities, or [CLS] with no markers."
    )
    descriptions: bool = Field(True, description="Use a relation's name and description, where it has them.")


class BaseStageSettings(Settings):
    steps: int = Field(750, ge=0, description="Steps of supervised training on the base relations.")
    relations: int = Field(16, ge=2, description="Relations in a step, with two sentences each.")
    learning_rate: float = Field(7e-5, gt=0, description="The encoder's peak learning rate.")
    pair_weight: float = Field(1.0, ge=0, description="The weight of the supervised contrastive loss.")


class SpaceSettings(Settings):
    whitening: float = Field(0.15, ge=0, le=0.5, description="The strength of whitening: 0 is none, 0.5 full.")
    contrast: bool = Field(True, description="Compare the sum, difference and product of the entities' vectors.")
    centring: bool = Field(True, description="Subtract the mean of an episode's prototypes before comparing.")


class RoutingSettings(Settings):
    memory: bool = ablation(True)
    query_enhancement: bool = ablation(True)
    iterations: int | None = ablation(None)  # in place of each instance stopping by itself
    max_iterations: int = Field(10, ge=2, le=100, description="Adaptive routing stops here at the latest.")
    tolerance: float = Field(0.05, gt=0, description="δ: an instance stops when its agreement changes by less.")
    step: float = Field(1.0, gt=0, description="α, the step of the routing logits.")
    capsules: int = Field(4, ge=1, description="Output capsules.")
    softmax_over: Literal["inputs", "capsules"] = Field("inputs", description="The axis of the routing softmax.")
    residual: bool = Field(True, description="Routing corrects the plain prototype, and doesn't replace it.")


class RelationEpisodeSettings(Settings):
    head: Head = Field("own", description=HEAD_MEANING)
    steps: int = Field(100, ge=0, description="Steps of training on episodes of the base relations.")
    batch: int = Field(4, ge=1, description="Episodes in a step.")
    ways: int = Field(10, ge=2, description="Relations in a training episode.")
    shots: int = Field(5, ge=1, description="A training episode has from one to this many supports per relation.")
    learning_rate: float = Field(1e-3, gt=0, description="The peak learning rate.")
    tune_encoder: bool = Field(False, description="Go on tuning the encoder. Otherwise its outputs are cached.")
    texts: int = Field(2800, ge=20, description="Sentences whose vectors are cached for these episodes.")
    hide_own_memory: bool = Field(True, description="Hide the memory of a training episode's own relations.")
    calibration_steps: int = Field(75, ge=0, description="Steps that fit the scalar weights on held-out relations.")


class OpenSetSettings(Settings):
    episodes: int = newer_setting(
        1000, before=0, ge=0, description='Episodes of held-out relations that calibrate "none of these".'
    )


_PAPER: Changes = {
    "encoder.reads": "cls",
    "encoder.descriptions": False,
    "base.pair_weight": 0,
    "space.whitening": 0,
    "space.contrast": False,
    "space.centring": False,
    "routing.capsules": 16,  # with 4, a support's mean of the memory's capsules keeps too little of the support
    "routing.softmax_over": "capsules",
    "routing.residual": False,
    "episodes.batch": 1,
    "episodes.ways": 5,
    "episodes.learning_rate": 1e-4,
    "episodes.tune_encoder": True,
    "episodes.hide_own_memory": False,
    "episodes.calibration_steps": 0,
    "open_set.episodes": 0,
}


class RelationSettings(TaskSettings):
    encoder: RelationEncoderSettings = RelationEncoderSettings()
    base: BaseStageSettings = BaseStageSettings()
    space: SpaceSettings = SpaceSettings()
    routing: RoutingSettings = RoutingSettings()
    episodes: RelationEpisodeSettings = RelationEpisodeSettings()
    open_set: OpenSetSettings = OpenSetSettings()
    evaluation: EvaluationSettings = EvaluationSettings()

    presets: ClassVar[dict[str, Changes]] = {
        "default": {},
        "quick": {
            "encoder.name": SIX_LAYER_ENCODER,
            "base.steps": 400,
            "base.learning_rate": 1e-4,
            "evaluation.episodes": 500,
        },
        "paper": _PAPER
        | {
            "encoder.tuned_layers": 12,
            "encoder.dropout": True,
            "base.steps": 5000,
            "base.learning_rate": 2e-5,
            "episodes.steps": 10_000,
            "evaluation.episodes": 4000,
        },
        "paper-small": _PAPER
        | {
            "encoder.name": SIX_LAYER_ENCODER,
            "base.steps": 1500,
            "base.learning_rate": 1e-4,
            "episodes.steps": 4000,
        },
    }
