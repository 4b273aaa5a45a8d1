"""Posterior model probabilities, and Kass and Raftery's scale for Bayes factors."""

import math
from bisect import bisect_right
from enum import IntEnum

import numpy as np

from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.bayes.marginal_likelihood import KASS_RAFTERY_REFERENCE
from nnsel_gui.core.methods import Method, register_method
from nnsel_gui.i18n import Message

STRENGTH_THRESHOLDS = (3, 20, 150)

BAYES_FACTOR = register_method(
    Method(
        id="bayes_factor",
        label=Message("Bayes factor"),
        formula=r"B_{12} = \frac{m_1}{m_2} = \exp(«\log m_1» - «\log m_2»)",
        interpretation=Message(
            "How many times more probable the data are under the first model than under the second. Up to 3 is barely "
            "worth mentioning, up to 20 positive evidence, up to 150 strong, and beyond that very strong."
        ),
        assumptions=Message("Those of the method that gave the marginal likelihoods m."),
        references=KASS_RAFTERY_REFERENCE,
        runs_by_default=False,
    )
)
POSTERIOR_PROBABILITY = register_method(
    Method(
        id="posterior_probability",
        label=Message("Posterior probability"),
        formula=r"P = \frac{«\pi» \cdot «B»}{«S»}, \quad S = \sum_j \pi_j B_j",
        interpretation=Message(
            "The model's prior probability π times its Bayes factor B over the best model, divided by the total for "
            "all models."
        ),
        assumptions=Message(
            "One of the listed models is true. If all are poor, the best of them still gets a high probability."
        ),
        references=KASS_RAFTERY_REFERENCE,
        runs_by_default=False,
    )
)


class EvidenceStrength(IntEnum):
    """Kass and Raftery's scale, in increasing order. `STRENGTH_THRESHOLDS` separates the members."""

    NEGLIGIBLE = 0
    POSITIVE = 1
    STRONG = 2
    VERY_STRONG = 3


def classify_strength(log_bayes_factor: float) -> EvidenceStrength:
    """Classify a Bayes factor on Kass and Raftery's scale.

    Parameters
    ----------
    log_bayes_factor
        Its natural logarithm. The sign is ignored.

    Returns
    -------
    EvidenceStrength
        The strength of the evidence for the favoured model.
    """
    return EvidenceStrength(bisect_right(STRENGTH_THRESHOLDS, abs(log_bayes_factor), key=math.log))


def compute_posterior_probabilities(log_marginals: FloatArray, priors: FloatArray) -> FloatArray:
    """Apply Bayes' rule to the models.

    Parameters
    ----------
    log_marginals : ndarray, shape (models,)
        Log marginal likelihoods; NaN where unavailable.
    priors : ndarray, shape (models,)
        Non-negative prior weights, which need not sum to 1.

    Returns
    -------
    ndarray, shape (models,)
        NaN where `log_marginals` is NaN. The other probabilities sum to 1.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        log_weights = log_marginals + np.log(priors)
        weights = np.exp(log_weights - np.fmax.reduce(log_weights))
        return weights / np.nansum(weights)
