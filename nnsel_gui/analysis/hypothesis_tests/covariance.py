"""The covariance estimator that the verdict uses, which the default standard errors follow."""

from nnsel_gui.analysis.hypothesis_tests.settings import COVARIANCE, build_options, get_requested_covariance
from nnsel_gui.analysis.pairs import RANKING_SETTINGS, find_leading_pair
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics, is_fit_heteroskedastic
from nnsel_gui.core.hypothesis_tests.runner import diagnose_pair
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.linear_model.variance_function import has_variance_function

COVARIANCE_SETTINGS = (COVARIANCE, *RANKING_SETTINGS)  # the inputs of `select_covariance`


def select_covariance(workspace: Workspace) -> CovarianceType:
    """Return the chosen estimator, or else the one that the rows' structure and the leading pair's residuals need."""
    if requested := get_requested_covariance(workspace):
        return requested
    comparison, options, pair = workspace.adjusted_comparison, build_options(workspace), find_leading_pair(workspace)
    if options.diagnostics:
        return options.diagnostics.covariance
    if pair is None or len({comparison.equivalent_model_indices[index] for index in pair}) == 1:
        fit = comparison.fits[pair[0] if pair else 0]
        return ResidualDiagnostics(is_fit_heteroskedastic(fit) or has_variance_function(fit)).covariance
    return diagnose_pair(
        workspace.comparison, pair, options, workspace.cache.get_partition("tests"), comparison
    ).covariance
