"""The figures of the subset search."""

import numpy as np

from nnsel_gui.analysis.model_search.settings import MODEL_PRIOR
from nnsel_gui.analysis.model_search.subsets import SubsetPosterior, SubsetsResult
from nnsel_gui.core.criteria.definitions import cp
from nnsel_gui.i18n import Message, join_sentences
from nnsel_gui.i18n.numbers import format_probability
from nnsel_gui.presentation.figure import Axis, Bars, Figure, HeatMap, Line, Points, Rule
from nnsel_gui.study.settings import StudyNames

_MAX_PLOTTED_RANKS = 20
_MAX_PLOTTED_TERMS = 30
_MAX_LABELLED_POINTS = 3


def build_term_heat_map(result: SubsetsResult) -> Figure:
    labels, subsets = result.scope.free_terms, result.terms[:_MAX_PLOTTED_RANKS]
    included = np.array([[label in terms for terms in subsets] for label in labels])
    # The best subset's terms come first, and then the others by frequency.
    order = np.lexsort((-included.sum(axis=1), ~included[:, 0]))
    displayed = order[: max(included.any(axis=1).sum(), _MAX_PLOTTED_TERMS // 2)]
    count = len(order) - len(displayed)
    omitted = Message(t"{count} more term is in none of them.", t"{count} more terms are in none of them.", count=count)
    return Figure(
        "subset_terms",
        Message("Terms of the best subsets"),
        Axis(Message("Rank of the subset"), categories=[str(index + 1) for index in range(len(subsets))]),
        Axis(Message("Term"), categories=[labels[index] for index in displayed]),
        (HeatMap(np.where(included[displayed], 1.0, np.nan), (0, 1.25), decimals=None),),
        join_sentences(Message("A filled cell is a term that the subset includes."), omitted if count else None),
    )


def build_inclusion_bars(posterior: SubsetPosterior) -> Figure:
    inclusion, prior = posterior.inclusion_probabilities, MODEL_PRIOR.get_options(StudyNames())[posterior.model_prior]
    labels = sorted(inclusion, key=lambda label: -inclusion[label])[:_MAX_PLOTTED_TERMS]
    values = [inclusion[label] for label in labels]
    return Figure(
        "inclusion",
        Message("Inclusion probabilities"),
        Axis(Message("Posterior inclusion probability"), limits=(0, 1.15)),
        Axis(Message("Term"), categories=labels),
        (Bars(values, texts=[format_probability(value, 2) for value in values], colour=0), Rule("x", 0.5)),
        Message(t"Subsets are weighted by {posterior.weighting_score.label}. Model prior: {prior}."),
    )


def build_cp_plot(result: SubsetsResult) -> Figure:
    sizes = result.parameter_counts
    names = [str(index + 1) if index < _MAX_LABELLED_POINTS else "" for index in range(len(sizes))]
    layers: list[Line | Points] = [Points(sizes, result.cp, names, label=Message("Best subsets"), colour=0)]
    if result.posterior:
        min_cp = result.posterior.min_cp
        # Sizes with a much larger Cp are omitted, since they would dominate the y axis.
        sizes = np.flatnonzero(min_cp <= 2 * result.cp.max(initial=len(min_cp)))
        layers.insert(0, Line(sizes, min_cp[sizes], label=Message("Lowest of each size"), colour=1))
    limits = [sizes.min() - 0.5, sizes.max() + 0.5]
    return Figure(
        "subset_cp",
        Message("Cp against p"),
        Axis(Message("p, the number of coefficients"), integer_ticks=True),
        Axis(cp.label),
        (Line(limits, limits, dashed=True, label=Message("Cp = p")), *layers),
        Message(
            "A subset far above the dashed line omits a relevant term. The best of many subsets often fall below it "
            "by chance. Numbers are ranks."
        ),
    )
