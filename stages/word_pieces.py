"""Texts as padded token ids for the episode models. A relation's entities are marked, and survive any cut."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

PADDING, CONTEXT, HEAD, TAIL = 0, 1, 2, 4
"""A token's role. The last three are bits, because entities can overlap."""

_MARKERS = {HEAD: "@", TAIL: "#"}
_CHARACTERS_PER_TOKEN = 16  # a generous bound, so that a huge text is never tokenised whole

Span = tuple[int, int]


class Marked(NamedTuple):
    text: str
    head: Span
    tail: Span


def plain_pieces(tokenizer: Any, texts: Sequence[str], max_tokens: int) -> np.ndarray:
    """Ids and roles, as (text, 2, max_tokens). A long text keeps its start and its end, where verdicts stand."""
    first, last = _special_ids(tokenizer)
    room = max_tokens - len(first) - len(last)
    rows = [first + _both_ends(ids, room) + last for ids in _token_ids(tokenizer, texts, max_tokens)]
    return _padded([(ids, [CONTEXT] * len(ids)) for ids in rows], tokenizer.pad_token_id, max_tokens)


def marked_pieces(tokenizer: Any, examples: Sequence[Marked], max_tokens: int, markers: bool = True) -> np.ndarray:
    """Ids and roles, as (example, 2, max_tokens). The stretches between the entities' bounds are cut evenly."""
    first, last = _special_ids(tokenizer)
    marker_ids = dict(zip(_MARKERS, _token_ids(tokenizer, list(_MARKERS.values()), max_tokens), strict=True))
    marks = {role: ids[-1:] if markers else [] for role, ids in marker_ids.items()}
    room = max_tokens - len(first) - len(last) - 2 * sum(map(len, marks.values()))
    bounds = [list(pairwise(sorted({*head, *tail}))) for _, head, tail in examples]
    texts = [
        text[start:end]
        for (text, _, _), inner in zip(examples, bounds, strict=True)
        for start, end in [(0, inner[0][0]), *inner, (inner[-1][1], len(text))]
    ]
    tokenised = iter(_token_ids(tokenizer, texts, max_tokens))
    rows = []
    for (_, head, tail), inner in zip(examples, bounds, strict=True):
        before, *middle, after = _cut_evenly([next(tokenised) for _ in range(len(inner) + 2)], room)
        runs = [(first + before, CONTEXT)]
        spans = {HEAD: head, TAIL: tail}
        for (start, end), ids in zip(inner, middle, strict=True):
            inside = [role for role, span in spans.items() if span[0] <= start < span[1]]
            runs += [(marks[role], CONTEXT | role) for role in inside if spans[role][0] == start]
            runs.append((ids, CONTEXT | sum(inside)))
            runs += [(marks[role], CONTEXT | role) for role in inside if spans[role][1] == end]
        runs.append((after + last, CONTEXT))
        rows.append(([token for ids, _ in runs for token in ids], [role for ids, role in runs for _ in ids]))
    return _padded(rows, tokenizer.pad_token_id, max_tokens)


def _token_ids(tokenizer: Any, texts: Sequence[str], max_tokens: int) -> list[list[int]]:
    reach = max_tokens * _CHARACTERS_PER_TOKEN
    ends = (text if len(text) <= 2 * reach else f"{text[:reach]} {text[-reach:]}" for text in texts)
    # The leading space makes a byte-level tokenizer read a stretch's first word as a word.
    tidy = ["".join(f" {word}" for word in unicodedata.normalize("NFC", text).split()) for text in ends]
    if not tidy:
        return []
    return tokenizer(tidy, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]


def _special_ids(tokenizer: Any) -> tuple[list[int], list[int]]:
    """What the tokenizer puts before and after a text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def _cut_evenly(stretches: list[list[int]], room: int) -> list[list[int]]:
    """Shorten the longest stretches until all fit, each at the place furthest from an entity's bound."""
    cap = room
    while sum(min(len(ids), cap) for ids in stretches) > room:
        cap -= 1
    before, *middle, after = stretches
    return [before[-cap:], *(_both_ends(ids, cap) for ids in middle), after[:cap]]


def _both_ends(ids: list[int], room: int) -> list[int]:
    return ids if len(ids) <= room else ids[: room - room // 2] + ids[len(ids) - room // 2 :]


def _padded(rows: list[tuple[list[int], list[int]]], padding_id: int | None, max_tokens: int) -> np.ndarray:
    pieces = np.full((len(rows), 2, max_tokens), PADDING, dtype=np.int32)
    pieces[:, 0] = padding_id or 0
    for number, row in enumerate(rows):
        pieces[number, :, : len(row[0])] = row
    return pieces
