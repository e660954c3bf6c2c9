"""MTPN: Yu, Cheng and Fang 2022, "Multiple-task prototypical network for few-shot text classification"."""

from collections.abc import Sequence

import dgl
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from graph_builders.episodes import prototype_graph
from hgcn_pipeline.episodes.backbone import Backbone
from hgcn_pipeline.episodes.caching import encode_cached
from hgcn_pipeline.episodes.graphs import Lookup, table_lookup
from hgcn_pipeline.episodes.mtpn.priors import Priors, graph_with_priors
from hgcn_pipeline.episodes.mtpn.prototypes import Metric, PrototypeGenerator
from hgcn_pipeline.episodes.mtpn.settings import SentimentSettings
from hgcn_pipeline.episodes.mtpn.summariser import Summariser
from hgcn_pipeline.episodes.rivals import rival_head
from stages.episodes import Episode
from stages.word_pieces import PADDING, plain_pieces


class MTPN(nn.Module):
    """`outputs` lists the auxiliary classifier's (scale, label) pairs, sorted. Each scale has its own softmax."""

    def __init__(self, settings: SentimentSettings, outputs: Sequence[Sequence[str]], device: torch.device) -> None:
        super().__init__()
        self.settings = settings
        self.outputs = pd.MultiIndex.from_tuples([tuple(output) for output in outputs], names=["scale", "label"])
        self.backbone = Backbone(settings.encoder, device)
        self.reader = Summariser(self.backbone.width, settings.reader).to(device)
        self.auxiliary = nn.Linear(settings.reader.width, len(outputs))
        self.metric = Metric(settings.reader.width, settings.reader.projection)
        self.generator = PrototypeGenerator(settings.reader.width, settings.prototypes.generator)
        self.rival = rival_head(settings.episodes.head, settings.reader.width)
        self.scales = self.outputs.get_level_values("scale")
        self.priors = Priors(self.scales, settings.reader.width) if settings.has_priors else None

    def graph(self, episode: Episode, name_evidence: Tensor | None = None) -> dgl.DGLGraph:
        graph = episode_graph(episode, self.scales, self.settings)
        if name_evidence is not None:
            graph.nodes["prototype"].data["name_evidence"] = name_evidence
        return graph

    def forward(self, graph: dgl.DGLGraph) -> Tensor:
        """The scores as (query, class), for episodes whose text nodes carry a `vector`."""
        scores = self.rival(graph) if self.rival else self.metric(graph, self.generator)
        return self.priors(graph, self.auxiliary, scores) if self.priors else scores

    def tokens(self, texts: Sequence[str]) -> list[Tensor]:
        """Each text's token vectors, as (token, width)."""
        longest = self.settings.encoder.max_tokens
        pieces = torch.from_numpy(plain_pieces(self.backbone.tokenizer, texts, longest))
        if self.settings.reader.tokens == "static":
            states = self.backbone.network.get_input_embeddings()(pieces[:, 0].to(self.backbone.device))
        else:
            states = self.backbone(pieces, lambda layers, roles: pad(layers[-1], (0, 0, 0, longest - roles.shape[1])))
        return [text[:length] for text, length in zip(states.unbind(), (pieces[:, 1] != PADDING).sum(1), strict=True)]

    def tokens_cached(self, texts: Sequence[str]) -> list[Tensor]:
        inputs = (self.settings.encoder, self.settings.reader.tokens)
        flat = encode_cached("token vectors", self.backbone, texts, self.tokens, *inputs)
        return [tokens.view(-1, self.backbone.width) for tokens in flat]

    def encode(self, texts: Sequence[str]) -> Tensor:
        return self.reader(self.tokens(texts)).cpu()

    @torch.no_grad()
    def lookup(self, rows: pd.DataFrame) -> Lookup:
        """The rows' vectors h, by way of the cache."""
        self.eval()
        texts = rows["text"].tolist()
        if self.settings.episodes.tune_encoder:
            module, inputs = nn.ModuleList([self.backbone, self.reader]), (self.settings.encoder, self.settings.reader)
            vectors = encode_cached("review vectors", module, texts, lambda shard: list(self.encode(shard)), *inputs)
            return table_lookup(rows.index, torch.stack(vectors).float())
        return table_lookup(rows.index, self.reader(self.tokens_cached(texts)).cpu())

    def classify(self, vectors: Tensor, scales: Sequence[str]) -> Tensor:
        """The auxiliary classifier's scores, as (text, output), with -inf outside each text's scale."""
        own = self.outputs.codes[0] == self.outputs.levels[0].get_indexer(scales)[:, None]
        return self.auxiliary(vectors).where(torch.from_numpy(own), -torch.inf)


def episode_graph(episode: Episode, scales: pd.Index, settings: SentimentSettings) -> dgl.DGLGraph:
    """`scales` has the scale of each of the auxiliary classifier's outputs."""
    return graph_with_priors(episode, scales) if settings.has_priors else prototype_graph(episode)
