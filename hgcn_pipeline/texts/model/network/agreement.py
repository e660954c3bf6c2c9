"""How sure the answers should be before any label judges them. Voters that reach the same answers are mostly right."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.special import softmax

from hgcn_pipeline.texts.model import constants
from hgcn_pipeline.texts.model.evidence.member import Evidence

_MARGINS = np.geomspace(0.1, 8, 16).tolist()
_SCORES_READ = 50_000


def expected_margin(voters: Sequence[Evidence], power: float) -> float:
    """The mean lead in nats at which the confidence averages to the expected accuracy.

    With κ the self-trained voters' agreement beyond chance, the accuracy beyond chance is expected to be κ ** `power`.
    """
    answers = [each.typical.argmax(1) for each in voters if each.member.name.startswith("self-trained")]
    if not answers:
        return constants.USUAL_MARGIN
    scores = np.tensordot(softmax([each.log_prior for each in voters]), [each.typical for each in voters], 1)
    chance, read = 1 / scores.shape[1], scores[:: 1 + scores.size // _SCORES_READ]
    agreement = np.mean([first == second for first, second in combinations(answers, 2)])
    kappa = np.clip((agreement - chance) / (1 - chance), 0, constants.MOST_AGREEMENT)
    confidences = [softmax(margin * read, axis=1).max(1).mean() for margin in _MARGINS]
    return float(np.interp(chance + (1 - chance) * kappa**power, confidences, _MARGINS))
