"""The settings of entity linking and entity edges. Quick to import."""

from pydantic import Field

from stages.settings import Settings


class TagmeSettings(Settings):
    timeout: float = Field(30, gt=0, description="Seconds to wait for one answer.")
    retries: int = Field(4, ge=0, le=10, description="How often a failed request is sent again.")
    backoff: float = Field(1, ge=0, description="Seconds before the first retry. Each further one waits twice as long.")
    connections: int = Field(4, ge=1, le=32, description="Requests at once.")
    rate: float = Field(10, gt=0, description="Requests a second at most, retries included.")


class EntitySettings(Settings):
    linker: str = Field("local", description="`local`, `tagme` (the web service), `none`, or a file of recorded links.")
    kb: str = Field("starter", description="`starter`, `sample`, or a name or folder from `hgcn kb build`.")
    vectors: str | None = Field(None, description="A word2vec or Wikipedia2Vec file, in place of the kb's vectors.")
    rho: float = Field(0.2, ge=0, le=1, description="A link is kept if its rho is at least this.")
    tagme: TagmeSettings = TagmeSettings()


class EntityEdgeSettings(Settings):
    delta: float = Field(0.5, ge=-1, le=1, description="δ: two entities are joined if their cosine exceeds it.")
    max_degree: int = Field(10, ge=0, description="An entity is joined to at most this many others.")
