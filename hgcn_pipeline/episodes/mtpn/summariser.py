"""From a text's token vectors to one vector: the LF-Transformer, and what the paper compares it with."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from hgcn_pipeline.episodes.backbone import masked_mean, similar_lengths
from hgcn_pipeline.episodes.mtpn.settings import ATTENTION_HEADS, SummariserSettings


class Summariser(nn.Module):
    """With x the token vectors and s the sentence vector:

        H⁰ = W norm(x + s),  Hˡ = TransformerLayer(Hˡ⁻¹),  hˡ = norm(mean of Hˡ over the tokens)
        a = softmax over l of uᵀ tanh(V hˡ),  h = Σ aˡ hˡ          attention over the layers

    A plain Transformer takes the last hˡ instead. In the settings and the stored weights, this part is `reader`.
    """

    def __init__(self, token_width: int, settings: SummariserSettings) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.entry = nn.Sequential(nn.LayerNorm(token_width), nn.Linear(token_width, width))
        self.norm = nn.LayerNorm(width)
        if settings.kind == "bigru":
            self.gru = nn.GRU(width, width // 2, settings.layers, batch_first=True, bidirectional=True)
        elif settings.kind != "none":
            self.layers = nn.ModuleList(transformer_layer(width) for _ in range(settings.layers))
        if settings.kind == "lf-transformer":
            self.layer_attention = attention_scorer(width)

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        """Shapes: each text (token, token_width); the result (text, width)."""
        device = self.norm.weight.device
        lengths, order = torch.tensor([len(tokens) for tokens in texts]).sort(stable=True)
        results = []
        for group in similar_lengths(lengths.tolist(), device):
            tokens = pad_sequence([texts[number] for number in order[group]], batch_first=True).to(device).float()
            results.append(self._summarise(tokens, (torch.arange(tokens.shape[1]) < lengths[group, None]).to(device)))
        return torch.cat(results)[order.argsort()]

    def _summarise(self, tokens: Tensor, mask: Tensor) -> Tensor:
        if self.settings.sentence_vector != "none":
            sentence = tokens[:, 0] if self.settings.sentence_vector == "cls" else masked_mean(tokens, mask)
            tokens = tokens + sentence[:, None]
        states = self.entry(tokens)
        if self.settings.kind == "bigru":
            packed = pack_padded_sequence(states, mask.sum(1).cpu(), batch_first=True, enforce_sorted=False)
            states, _ = pad_packed_sequence(self.gru(packed)[0], batch_first=True)
        levels = [masked_mean(states, mask)]
        for layer in getattr(self, "layers", ()):
            states = layer(states, src_key_padding_mask=~mask)
            levels.append(masked_mean(states, mask))
        summaries = self.norm(torch.stack(levels, dim=1))  # (text, level, width)
        if self.settings.kind != "lf-transformer":
            return summaries[:, -1]
        return (self.layer_attention(summaries).softmax(1) * summaries).sum(1)


def transformer_layer(width: int) -> nn.Module:
    return nn.TransformerEncoderLayer(width, ATTENTION_HEADS, 2 * width, dropout=0, batch_first=True, norm_first=True)


def attention_scorer(width: int) -> nn.Module:
    """uᵀ tanh(V h)."""
    return nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, bias=False))
