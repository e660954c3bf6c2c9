"""The base of every settings class, and the settings of the text stages. Quick to import."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """A manifest's settings. One that is newer than the manifest gets the value that does what was done then."""
        values = dict(stored)
        for name, field in cls.model_fields.items():
            if isinstance(field.default, Settings):
                values[name] = type(field.default).from_stored(stored.get(name, {}))
            elif isinstance(field.json_schema_extra, dict) and name not in stored:
                values[name] = field.json_schema_extra["before"]
        return cls(**values)


def newer_setting(default: Any, *, before: Any, **options: Any) -> Any:
    """A setting that format 1 lacked. `before` is the value with which its graphs and runs give their old answers."""
    return Field(default, json_schema_extra={"before": before}, **options)


def ablation(default: Any, *, before: Any = None) -> Any:
    """A switch that only benchmarks set, though a stored run may hold it. It has no description, and so is hidden."""
    return newer_setting(default, before=default if before is None else before)


class CleaningSettings(Settings):
    enabled: bool = newer_setting(
        True, before=False, description="Remove markup, quotes, links and boilerplate, and count duplicates once."
    )


class TokenSettings(Settings):
    min_texts: int = Field(2, ge=1, description="A word must occur in this many texts.")
    max_vocabulary: int = Field(30_000, ge=1, description="The commonest words that are kept.")
    drop_stop_words: bool = Field(True, description="Leave out the language's stop words.")


class TopicSettings(Settings):
    method: Literal["btm", "lda"] = Field("btm", description="The topic model.")
    count: int = Field(15, ge=1, le=1000, description="K, the number of topics.")
    per_text: int = Field(2, ge=0, description="P: a text is joined to this many of its likeliest topics.")
    weighted: bool = Field(True, description="An edge to a topic weighs P(topic | text) instead of 1.")
    sweeps: int = Field(40, ge=1, description="Gibbs sweeps over the biterms, or for LDA the words.")
    seed: int = Field(0, ge=0, description="Seeds the sample of biterms and the sampler.")
    max_biterms: int = Field(400_000, ge=1, description="BTM is fitted on a sample of at most this many biterms.")


class EncoderSettings(Settings):
    name: str = Field("auto", description="Models or folders, with commas; `auto` follows the language; or `none`.")
    count: int = Field(2, ge=1, le=2, description="How many encoders `auto` joins for English.")
    size: Literal["small", "base"] = newer_setting(
        "small", before="small", description="With `base`, the second encoder of `auto` for English is a larger one."
    )
    max_tokens: int = Field(128, ge=8, description="The encoder reads this many word pieces of a text at a time.")
    windows: bool = newer_setting(True, before=False, description="Read a longer text in windows. If false, it is cut.")
    precision: Literal["auto", "fp32", "bf16", "int8"] = Field("auto", description="`auto` is the fastest here.")


class NeighbourSettings(Settings):
    count: int = Field(10, ge=0, le=200, description="A text's nearest texts in each of two views. 0 adds no edges.")
