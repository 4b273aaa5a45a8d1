"""The Summary's result. The closed forms are yielded first, and the slower checks after them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nnsel_gui.analysis.base import Analysis
from nnsel_gui.analysis.error_models import iter_adjusted_score_steps
from nnsel_gui.analysis.fits.outliers import Outliers, find_outliers
from nnsel_gui.analysis.hypothesis_tests.conclusion import (
    CONCLUSION_SETTINGS,
    PairCaution,
    PairConclusion,
    iter_conclusion_steps,
)
from nnsel_gui.analysis.hypothesis_tests.joint import (
    JointConclusion,
    build_joint_conclusion,
    is_nested,
    iter_joint_steps,
    needs_joint_test,
)
from nnsel_gui.analysis.model_notes import ModelNotes, collect_model_notes
from nnsel_gui.analysis.pairs import find_leading_pair
from nnsel_gui.analysis.posterior import (
    POSTERIOR_SETTINGS,
    ModelPosterior,
    compute_posterior,
    compute_written_posterior,
)
from nnsel_gui.analysis.structure import StructureSummary
from nnsel_gui.analysis.summary import cautions
from nnsel_gui.analysis.summary.cautions import Caution
from nnsel_gui.analysis.summary.verdict import Basis, Outcome, PairEvidence, decide_outcome
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.bayes.marginal_likelihood import MarginalLikelihood, jzs
from nnsel_gui.core.criteria.definitions import Criterion, aic, bic, r2
from nnsel_gui.core.criteria.scores import Score, ScoreResult
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import is_fit_heteroskedastic
from nnsel_gui.core.hypothesis_tests.results import PairOutcome, combine_rejections
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.diagnostics import Influence
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.core.methods import get_methods_of_type
from nnsel_gui.core.progress import Step, forward_progress
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import LEVEL
from nnsel_gui.study.study import Model

_UNRELIABLE_TEST_CAUTIONS = (
    PairCaution.AUTOCORRELATION_WITH_LAGGED_RESPONSE,
    PairCaution.IGNORED_AUTOCORRELATION,
    PairCaution.IGNORED_CLUSTERING,
)


@dataclass(frozen=True)
class SummaryResult:
    """Which model the data support, and how far to trust that. Models are indices into `models`."""

    models: tuple[Model, ...]
    parameter_counts: tuple[int, ...]
    row_count: int
    sample_note: Message
    notes: ModelNotes
    perfect_models: tuple[int, ...]  # they have no likelihood
    structure: StructureSummary
    posterior: ModelPosterior  # adjusted if the rows are dependent, as are `scores`
    scores: dict[Score, ScoreResult]  # the primary criteria and marginal likelihoods; R² is always as written
    pair: tuple[int, int] | None  # the leader and its rival, if both have a marginal likelihood
    written_posterior: ModelPosterior | None = None  # set if it differs from `posterior`
    # Of the pair, or of each of three or more models against all its rivals. None until it has been computed.
    test: PairConclusion | JointConclusion | None = None
    outliers: Outliers | None = None  # of the leader
    reversing_row: int | None = None  # the data row without which the pair's order by BIC is reversed
    overall_p_value: float | None = None  # of the leader against a constant
    outcome: Outcome = Outcome.NONE
    basis: Basis = Basis.COMPARISON
    model: int | None = None  # the verdict's leader
    rival: int | None = None
    # For a conflict, the model that the test favours. For Basis.UNCONFIRMED, the one that it fails to reject.
    retained: int | None = None
    cautions: tuple[Caution, ...] = ()

    @property
    def rejected(self) -> tuple[int, ...]:
        """The models that the test rejects."""
        return tuple(sorted(self.test.rejected_indices)) if self.test else ()

    @property
    def close_models(self) -> list[int]:
        """The leader, and the models whose Bayes factor against it is negligible."""
        order = self.posterior.order
        return [index for index in order if not self.posterior.classify_pair(order[0], index)]

    @property
    def penalty_disagreement(self) -> tuple[int, int, float] | None:
        """AIC's model, BIC's model and BIC's penalty per coefficient, if AIC selects the larger model."""
        selections = self.get_selections("prediction", "identification")
        if aic not in selections or bic not in selections:
            return None
        by_aic, by_bic = selections[aic][0], selections[bic][0]
        is_larger = self.parameter_counts[by_aic] > self.parameter_counts[by_bic]
        return (by_aic, by_bic, float(np.log(self.row_count))) if is_larger else None

    def get_selections(self, *families: str) -> dict[Score, tuple[int, ...]]:
        """Map each score of `families` to its best models. A score that some model lacks names no winner."""
        return {
            score: result.best_indices
            for family in families
            for score, result in self.scores.items()
            if score.family == family and np.isfinite(result.ranks[self.posterior.order]).all()
        }


def _iter_steps(workspace: Workspace) -> Iterator[Step[SummaryResult]]:
    methods = [
        m for kind in (Criterion, MarginalLikelihood) for m in get_methods_of_type(kind).values() if m.is_primary
    ]
    scores = yield from forward_progress(iter_adjusted_score_steps(workspace, methods))
    scores |= workspace.compute_scores([r2])
    comparison, posterior, pair = workspace.comparison, compute_posterior(workspace), find_leading_pair(workspace)
    written_posterior = compute_written_posterior(workspace) if posterior.is_adjusted else posterior
    summary = SummaryResult(
        workspace.study.models,
        tuple(fit.p for fit in comparison.fits),
        comparison.n,
        workspace.sample.note,
        collect_model_notes(workspace),
        tuple(index for index, fit in enumerate(comparison.fits) if fit.is_perfect),
        workspace.structure.summarize(),
        posterior,
        {score: scores[score.id] for score in methods if score is not jzs or posterior.method is jzs},
        pair := pair if pair and {*pair} <= {*posterior.order} else None,
        written_posterior if written_posterior.ignores_dependence else None,
    )
    if pair is None:
        yield Step(summary)
        return
    yield Step(summary, activity=Message("Checking for influential rows"))
    adjusted, is_independent = workspace.adjusted_comparison, workspace.structure.error_model is ErrorModel.INDEPENDENT
    summary = replace(
        summary,
        outliers=find_outliers(Influence(adjusted.fits[pair[0]]), comparison.rows),
        reversing_row=cautions.find_reversing_row(adjusted, pair) if is_independent else None,
        overall_p_value=None if posterior.is_adjusted else cautions.compute_overall_p_value(comparison.fits[pair[0]]),
    )
    if needs_joint_test(workspace):
        for joint_step in iter_joint_steps(workspace):
            if joint_step.result and joint_step.result.is_complete:
                summary = replace(summary, test=build_joint_conclusion(joint_step.result, workspace))
            yield joint_step.with_result(summary)
        return
    for step in iter_conclusion_steps(workspace, pair):
        summary = replace(summary, test=step.result or summary.test)
        yield step.with_result(summary)


def _add_verdict(summary: SummaryResult, workspace: Workspace) -> SummaryResult:
    found = [Caution.DROPPED_ROWS] * cautions.has_notable_row_loss(workspace.sample)
    if summary.test and summary.pair:
        found += cautions.iter_test_cautions(summary.test, workspace.adjusted_comparison, summary.pair)
    if summary.pair and (summary.overall_p_value or 0) > workspace[LEVEL]:
        has_offset = workspace.comparison.fits[summary.pair[0]].design.offset is not None
        found.append(Caution.NO_BETTER_THAN_OFFSET if has_offset else Caution.NO_BETTER_THAN_MEAN)
    summary = replace(summary, cautions=tuple(found))
    if summary.notes.exact_model:
        model, rival = find_leading_pair(workspace) or (0, None)
        outcome = Outcome.NONE if rival is None else Outcome.FAVOUR
        return replace(summary, outcome=outcome, basis=Basis.EXACT_FIT, model=model, rival=rival)
    if summary.pair is None:
        return replace(summary, basis=Basis.SINGLE_MODEL if len(summary.models) == 1 else Basis.TOO_FEW_ROWS)
    if len({summary.posterior.equivalent_model_indices[index] for index in summary.pair}) == 1:
        return replace(summary, basis=Basis.EQUIVALENT_MODELS)
    summary, structure = _apply_rule(summary, summary.pair, workspace), summary.structure
    # The error model weights the variation within units most, whereas the cluster-robust test is of the pooled fit.
    if (
        summary.retained is not None
        and structure.is_panel
        and structure.is_clustered
        and not structure.group_model_indices
    ):
        return replace(summary, cautions=(*summary.cautions, Caution.WITHIN_AND_BETWEEN))
    return summary


def _apply_rule(summary: SummaryResult, pair: tuple[int, int], workspace: Workspace) -> SummaryResult:
    (model, rival), test, comparison = pair, summary.test, workspace.adjusted_comparison
    rejected, is_rival_larger = set(summary.rejected), is_nested(comparison, model, rival)
    test_outcome, is_robust, retained = PairOutcome.PENDING, False, []
    if isinstance(test, JointConclusion):
        test_outcome = combine_rejections(model in rejected, rival in rejected)
        is_robust = test.tests[rival].is_robust
        equivalents = comparison.equivalent_model_indices
        retained = [i for i in test.tests if i not in rejected and equivalents[i] != equivalents[model]]
    elif test and test.test and test.outcome is not PairOutcome.PENDING:
        test_outcome, is_robust, retained = test.outcome, test.is_robust, [rival] * (rival not in rejected)
    elif test:
        test_outcome = test.outcome
    # A leader that adds terms to a model needs them to be significant.
    unconfirmed = [index for index in retained if is_nested(comparison, index, model)]
    if rival in retained and not is_rival_larger and _can_overstate(comparison, pair, summary.structure, is_robust):
        unconfirmed.append(rival)
    selections = summary.get_selections("prediction", "identification").values()
    evidence = PairEvidence(
        summary.posterior.classify_pair(model, rival),
        test_outcome,
        is_contradicted=summary.reversing_row is not None or any(model not in best for best in selections),
        is_test_unreliable=test is not None and test.caution in _UNRELIABLE_TEST_CAUTIONS,
        is_rival_larger=is_rival_larger,
        needs_rejection=bool(unconfirmed),
        are_close_models_rejected=rejected >= {*_list_distinct(summary.close_models, comparison, pair)},
        is_other_model_retained=bool(retained),
    )
    outcome, basis = decide_outcome(evidence)
    candidates = unconfirmed if basis is Basis.UNCONFIRMED else retained if outcome is Outcome.CONFLICT else []
    return replace(
        summary, outcome=outcome, basis=basis, model=model, rival=rival, retained=next(iter(candidates), None)
    )


def _list_distinct(indices: list[int], comparison: Comparison, pair: tuple[int, int]) -> list[int]:
    """Return `pair`, and those of `indices` that are equivalent to neither of its models."""
    equivalents = comparison.equivalent_model_indices
    return [*pair, *(index for index in indices if all(equivalents[index] != equivalents[other] for other in pair))]


def _can_overstate(comparison: Comparison, pair: tuple[int, int], structure: StructureSummary, is_robust: bool) -> bool:
    """Return whether the Bayes factor alone would often name the leader although its rival is true.

    That is so if the errors need a robust test, and if the rival pays a penalty for further coefficients. Across
    scales, variances that are unequal only on the rival's scale are evidence for the leader.
    """
    leader, rival = (comparison.fits[index] for index in pair)
    if leader.design.response is rival.design.response:
        return is_robust or rival.p > leader.p
    return is_robust and structure.is_independent and is_fit_heteroskedastic(leader)


SUMMARY = Analysis(
    id="summary",
    supports_absorption=True,
    title=Message("Summary"),
    help=Message("Which model the data favour, how strongly, and which assumptions are in doubt."),
    iter_steps=_iter_steps,
    summarize=_add_verdict,
    external_inputs=tuple(dict.fromkeys((*POSTERIOR_SETTINGS, *CONCLUSION_SETTINGS))),
    runs_by_default=True,
)
