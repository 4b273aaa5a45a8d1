"""The design of the study by Devezer, Nardin, Baumgaertner and Buzbas (2019)."""

from itertools import combinations

import numpy as np

from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import Design, Response
from nnsel_gui.core.simulation.generating_process import GeneratingProcess, ProcessSpec, build_process
from nnsel_gui.core.simulation.predictors import standardise_columns
from nnsel_gui.core.streams import create_block_rng

ROW_COUNT = 100
CORRELATION = 0.2
SIGMAS = (0.2, 0.5, 0.8)
CRITERIA = ("aic", "bic")


def list_model_terms() -> list[tuple[str, ...]]:
    """List the terms of every hierarchical model in x1, x2 and x3 that contains x1, by increasing size."""
    models = []
    for main_effects in (("x1",), ("x1", "x2"), ("x1", "x3"), ("x1", "x2", "x3")):
        pairs = [":".join(pair) for pair in combinations(main_effects, 2)]
        for count in range(len(pairs) + 1):
            models += [(*main_effects, *interactions) for interactions in combinations(pairs, count)]
    return sorted([*models, (*models[-1], "x1:x2:x3")], key=len)


def build_comparison(seed: int) -> Comparison:
    """Fit the study's models. x1 is a trend; x2 and x3 are random, with exactly `CORRELATION` with it.

    Parameters
    ----------
    seed
        The seed of the predictors.

    Returns
    -------
    Comparison
        The models of `list_model_terms`, fitted to a placeholder response.
    """
    trend = standardise_columns(np.arange(ROW_COUNT, dtype=float))
    noise = create_block_rng(seed, "devezer").standard_normal((3, ROW_COUNT))
    orthogonal = standardise_columns(noise - np.outer(noise @ trend, trend) / (ROW_COUNT - 1))
    x2, x3 = CORRELATION * trend + np.sqrt(1 - CORRELATION**2) * orthogonal[:2]
    main_effects = {"x1": trend, "x2": x2, "x3": x3}
    columns = {t: np.prod([main_effects[x] for x in t.split(":")], axis=0) for t in list_model_terms()[-1]}
    placeholder = Response("y", orthogonal[2])
    return Comparison(
        [
            Design(f"M{number}", placeholder, tuple(columns[t] for t in terms), terms, has_intercept=False)
            for number, terms in enumerate(list_model_terms(), 1)
        ]
    )


def build_processes(comparison: Comparison) -> list[GeneratingProcess]:
    """Build the study's true models.

    Parameters
    ----------
    comparison
        From `build_comparison`.

    Returns
    -------
    list of GeneratingProcess
        One for each of `SIGMAS` and each model, the model changing fastest.
    """
    specs = [ProcessSpec("dirichlet", sigma=sigma, scale=1 - sigma) for sigma in SIGMAS]
    return [build_process(fit, index, spec) for spec in specs for index, fit in enumerate(comparison.fits)]
