"""Sentences that say how standard errors and intervals were computed."""

from nnsel_gui.analysis.fits.inference import InferenceMethod
from nnsel_gui.analysis.structure import Adjustment, StructureSummary
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.i18n import Message, join_sentences

_COMMON_TERMS: dict[frozenset[Adjustment], Message] = {
    frozenset([Adjustment.TREND]): Message("A linear trend is added to every model."),
    frozenset([Adjustment.SEASON]): Message("Season dummies are added to every model."),
    frozenset(Adjustment): Message("A linear trend and season dummies are added to every model."),
}


def describe_inference_method(method: InferenceMethod, structure: StructureSummary) -> Message:
    """Name the error model, the added terms and the standard errors of `method`."""
    group, count, lag = structure.group, structure.group_count, method.lag
    standard_errors = {
        CovarianceType.CLASSICAL: Message("The standard errors are classical."),
        CovarianceType.HC3: Message("The standard errors are HC3, which allows for unequal variances."),
        CovarianceType.CLUSTER: Message(t"The standard errors are clustered by {group} (CR3, {count} groups)."),
        CovarianceType.NEWEY_WEST: Message(
            t"Each standard error is the larger of Newey-West (lag {lag}) and classical."
        )
        if method.has_classical_minimum
        else Message(t"The standard errors are Newey-West, with lag {lag}."),
    }[method.covariance]
    return join_sentences(*filter(None, [describe_fitted_model(method, structure), standard_errors]))


def describe_fitted_model(method: InferenceMethod, structure: StructureSummary) -> Message | None:
    """Say what `method` adds to the models as written, if anything."""
    error_model = {
        ErrorModel.RANDOM_INTERCEPT: Message(
            t"The models are fitted with a random intercept for each {structure.group}."
        ),
        ErrorModel.AR1: Message("The models are fitted with AR(1) errors."),
    }.get(method.error_model)
    common_terms = _COMMON_TERMS.get(frozenset(method.adjusted_for))
    return join_sentences(*filter(None, [error_model, common_terms])) if method.changes_estimates else None
