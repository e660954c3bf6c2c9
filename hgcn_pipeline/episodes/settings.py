"""The settings that ACNet and MTPN share."""

from typing import Literal

from pydantic import Field

from stages.settings import Settings

SIX_LAYER_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

Head = Literal["own", "prototypical", "matching", "relation", "induction"]
HEAD_MEANING = "What compares queries with supports: the model's own head, or the rival network of that name."


class BackboneSettings(Settings):
    name: str = Field("google-bert/bert-base-uncased", description="A model on huggingface.co, or a folder.")
    max_tokens: int = Field(96, ge=16, le=512, description="The encoder reads this many word pieces of a text.")
    tuned_layers: int = Field(6, ge=0, description="How many of the encoder's top layers are trained.")
    dropout: bool = Field(False, description="Train with the encoder's own dropout, which is slow on a CPU.")
    precision: Literal["auto", "fp32", "bf16"] = Field("auto", description="`auto` is bf16 where the hardware has it.")


class EvaluationSettings(Settings):
    episodes: int = Field(1000, ge=1, description="Episodes drawn for each protocol, such as 5-way 1-shot.")
    stored: int = Field(25, ge=1, description="`hgcn graph` stores this many of each protocol's episodes as graphs.")
    texts: int | None = Field(None, ge=20, description="Score a sample of this many texts of each test set.")
    held_out: float = Field(0.2, ge=0, le=0.5, description="The share of your own file that is kept back for scoring.")
    seed: int = Field(0, ge=0, description="Seeds the evaluation episodes and what is held out, whatever --seed is.")
