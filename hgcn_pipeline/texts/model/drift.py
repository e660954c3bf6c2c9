"""Whether a batch of new texts has more out-of-scope texts than the corpus had."""

from weakref import WeakKeyDictionary

import numpy as np
import scipy

from hgcn_pipeline.texts.model.run import TextRun
from stages.progress import log

_READ = ("doc", "doc_smoothed", "doc_closeness")
_FEWEST_STRAYS = 10
_SAMPLED_DOCS = 3000
_FARTHEST_SHARE = 0.1
_LEAST_RISE, _LEAST_RATIO = 0.05, 1.5

_usual: WeakKeyDictionary[TextRun, tuple[float, float]] = WeakKeyDictionary()


def warn_of_drift(run: TextRun, is_stray: np.ndarray, closeness: np.ndarray) -> None:
    """The arrays are `run.predict`'s, for the texts that are not empty.

    A text of a class that the corpus lacks is smoothed towards its stored neighbours, and may then pass for one.
    So its own distance from them counts too.
    """
    if len(is_stray) < _FEWEST_STRAYS:
        return
    if run not in _usual:
        _usual[run] = _of_the_corpus(run)
    stray_share, far = _usual[run]
    for what, batch, usual in (
        ("are unlike any stored text", closeness < far, _FARTHEST_SHARE),
        ("fit no known class", is_stray, stray_share),
    ):
        clearly_more = max(usual + _LEAST_RISE, min(_LEAST_RATIO * usual, (1 + usual) / 2))
        at_least = scipy.special.betaincinv(
            batch.sum(), len(batch) - batch.sum() + 1, 0.025
        )  # Clopper and Pearson's bound
        if batch.sum() >= _FEWEST_STRAYS and at_least > clearly_more:
            log.warning(
                "%.0f%% of these texts %s, against %.0f%% of the corpus, so there may be a new class. "
                "No accuracy or --precision that was measured on the corpus holds for this batch. "
                "`hgcn add` puts it into the run, and `hgcn discover` then groups them.",
                *(100 * batch.mean(), what, 100 * usual),
            )
            return


def _of_the_corpus(run: TextRun) -> tuple[float, float]:
    """The share of its texts that are out of scope, and the closeness under which its farthest lie."""
    rows = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(~run.sthin.is_empty))[:_SAMPLED_DOCS])
    features = {name: values[rows] for name, values in run.sthin.features.items() if name in _READ}
    return run.is_stray(features).mean(), np.quantile(run.closeness(features), _FARTHEST_SHARE)
