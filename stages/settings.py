"""The base of every settings class, and the settings of the text stages. Quick to import."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class TokenSettings(Settings):
    min_texts: int = Field(2, ge=1, description="A word must occur in this many texts.")
    max_vocabulary: int = Field(30_000, ge=1, description="The commonest words that are kept.")


class TopicSettings(Settings):
    method: Literal["btm", "lda"] = Field("btm", description="The topic model.")
    count: int = Field(15, ge=1, le=1000, description="K, the number of topics.")
    sweeps: int = Field(40, ge=1, description="Gibbs sweeps over the biterms.")
    max_biterms: int = Field(400_000, ge=1, description="BTM is fitted on a sample of at most this many biterms.")


class EncoderSettings(Settings):
    name: str = Field("auto", description="A model on huggingface.co, or a folder. `auto` follows the language.")
    max_tokens: int = Field(128, ge=8, description="The encoder reads this many word pieces of a text.")
    precision: Literal["auto", "fp32", "bf16"] = Field("auto", description="`auto` is bf16 where the processor has it.")
