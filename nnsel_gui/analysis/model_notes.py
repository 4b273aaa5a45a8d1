"""Facts about the models themselves, which several pages report whatever their method."""

from dataclasses import dataclass

from nnsel_gui.analysis.structure import StructureSummary
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.data.similar_levels import SimilarLevels
from nnsel_gui.formula.time_order import check_time_order
from nnsel_gui.i18n import Message
from nnsel_gui.study.level_checks import collect_similar_levels


@dataclass(frozen=True)
class ModelNotes:
    """Models are identified by name."""

    structure: StructureSummary
    similar_levels: tuple[SimilarLevels, ...]  # by column, the levels that may be spellings of one level
    time_order_warning: Message | None  # set if a lag is taken from a later date
    aliased_labels: dict[str, tuple[str, ...]]  # by model, the columns that have no coefficient
    equivalent_groups: tuple[tuple[str, ...], ...]  # models with identical fits
    differenced_models: tuple[str, ...]  # their response diff(y) is fitted as y with an offset
    jacobian_terms: dict[str, float]  # by response, what the change of scale adds to the deviance
    exact_model: str | None  # the smallest model that has no residuals and positive degrees of freedom
    absorbed_terms: tuple[str, ...] = ()  # of any model


def collect_model_notes(workspace: Workspace) -> ModelNotes:
    sample, comparison = workspace.sample, workspace.comparison
    groups: dict[int, list[str]] = {}
    for fit, representative in zip(comparison.fits, comparison.equivalent_model_indices, strict=True):
        groups.setdefault(representative, []).append(fit.name)
    responses = (
        {} if comparison.has_common_scale else {f.design.response.label: f.design.response for f in comparison.fits}
    )
    terms = {label: -2 * float(r.log_jacobian.sum()) for label, r in responses.items() if r.log_jacobian is not None}
    exact_fits = sorted((fit for fit in comparison.fits if fit.is_perfect and fit.df > 0), key=lambda fit: fit.p)
    return ModelNotes(
        workspace.structure.summarize(),
        workspace.cache.get_or_compute("similar levels", lambda: collect_similar_levels(workspace.study)),
        workspace.cache.get_or_compute("lags", lambda: check_time_order(workspace.data, sample)),
        {fit.name: tuple(fit.aliased_labels) for fit in comparison.fits if fit.aliased_labels},
        tuple(tuple(names) for names in groups.values() if len(names) > 1),
        tuple(comparison.fits[index].name for index in sample.level_model_indices),
        {label: term for label, term in terms.items() if term},
        exact_fits[0].name if exact_fits else None,
        tuple(dict.fromkeys(factor.label for design in sample.designs for factor in design.absorbed)),
    )
