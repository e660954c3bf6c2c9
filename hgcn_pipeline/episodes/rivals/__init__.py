"""The heads that ACNet's and MTPN's papers compare with. Each scores an episode's graph as (query, class)."""

from torch import nn

from hgcn_pipeline.episodes.rivals.induction import InductionNetwork
from hgcn_pipeline.episodes.rivals.matching import MatchingNetwork
from hgcn_pipeline.episodes.rivals.prototypical import PrototypicalNetwork
from hgcn_pipeline.episodes.rivals.relation import RelationNetwork
from hgcn_pipeline.episodes.settings import Head


def rival_head(name: Head, width: int) -> nn.Module | None:
    """For vectors of this width. None for the model's own head."""
    match name:
        case "prototypical":
            return PrototypicalNetwork()
        case "matching":
            return MatchingNetwork()
        case "relation":
            return RelationNetwork(width)
        case "induction":
            return InductionNetwork(width)
    return None
