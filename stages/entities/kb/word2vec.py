"""Entity vectors: skip-gram word2vec on Wikipedia's prose, with the linked entities as tokens."""

from pathlib import Path

import numpy as np

from stages.entities.kb.prose import ENTITY_MARK
from stages.files import atomic_file
from stages.progress import progress

DIMENSIONS = 100

_FIRST_RATE, _LAST_RATE = 0.1, 0.001
_MIN_WORD_COUNT = 5
_MAX_TOKENS_COUNTED = 20_000_000


def train_vectors(sentences: Path, entity_count: int, epochs: int, checkpoint: Path) -> np.ndarray:
    """Unit vectors, and zeros for entities that the text never shows. Goes on from the last finished epoch."""
    from gensim.models import Word2Vec
    from gensim.utils import RULE_DEFAULT, RULE_KEEP

    # One worker, because several would race and give other vectors each time.
    model = Word2Vec(
        vector_size=DIMENSIONS,
        sg=1,
        window=5,
        sample=1e-4,
        min_count=_MIN_WORD_COUNT,
        max_vocab_size=_MAX_TOKENS_COUNTED,
        workers=1,
        seed=0,
    )
    model.build_vocab(
        corpus_file=str(sentences), trim_rule=lambda token, *_: RULE_KEEP if token[0] == ENTITY_MARK else RULE_DEFAULT
    )
    vectors = np.zeros((entity_count, DIMENSIONS), dtype=np.float32)
    tokens = [token for token in model.wv.index_to_key if token[0] == ENTITY_MARK]
    if not tokens:
        return vectors
    done = 0
    if checkpoint.exists():
        with np.load(checkpoint) as saved:
            done, model.wv.vectors, model.syn1neg = int(saved["epochs"]), saved["inputs"], saved["outputs"]
    rates = np.linspace(_FIRST_RATE, _LAST_RATE, epochs + 1)
    for epoch in progress(range(done, epochs), "word2vec", unit="epoch"):
        model.random = np.random.RandomState(epoch)
        model.min_alpha_yet_reached = rates[epoch]  # or gensim warns that the rate has risen
        model.train(
            corpus_file=str(sentences),
            total_words=model.corpus_total_words,
            epochs=1,
            start_alpha=rates[epoch],
            end_alpha=rates[epoch + 1],
        )
        with atomic_file(checkpoint) as partial:
            np.savez(partial, epochs=epoch + 1, inputs=model.wv.vectors, outputs=model.syn1neg)
    vectors[[int(token[1:]) for token in tokens]] = _spread(model.wv[tokens])
    return vectors


def _spread(vectors: np.ndarray) -> np.ndarray:
    """Rare tokens all point one way, which would put most pairs above any δ. Take the shared direction out."""
    vectors = _unit(vectors)
    return _unit(vectors - vectors.mean(axis=0))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
