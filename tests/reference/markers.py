"""Checks that a test with a `reference` marker runs the methods that the marker names.

Markers apply to methods that have no `compute`. The others need values in this directory's JSON files.
"""

import pkgutil
import sys
from contextlib import contextmanager
from functools import cached_property

# By method id, the function in nnsel_gui.core that computes the method's value.
IMPLEMENTATIONS = {
    "averaged_coefficient": "model_search.exhaustive:ExhaustiveSearch.compute_log_weights",
    "averaged_prediction": "linear_model.prediction:average_predictions",
    "bayes_factor": "bayes.posteriors:classify_strength",
    "coefficient": "linear_model.coefficients:estimate_coefficients",
    "coefficient_cluster": "linear_model.coefficients:estimate_coefficients",
    "coefficient_generalized": "linear_model.coefficients:estimate_coefficients",
    "coefficient_hc3": "linear_model.coefficients:estimate_coefficients",
    "coefficient_newey_west": "linear_model.coefficients:estimate_coefficients",
    "confidence_set": "resampling.confidence_set:compute_mcs_p_values",
    "cooks_distance": "linear_model.diagnostics:Influence.cooks_distances",
    "cross_validation": "resampling.cross_validation:iter_fold_error_steps",
    "exponential_mixture": "mixtures.exponential:ExponentialMixture.compute_log_likelihood",
    "imhof": "chi_square_sums:compute_quadratic_form_sf",
    "inclusion_probability": "model_search.exhaustive:ExhaustiveSearch.compute_log_weights",
    "intrinsic_arithmetic": "bayes.training.averages:average_bayes_factors",
    "intrinsic_geometric": "bayes.training.averages:average_bayes_factors",
    "intrinsic_median": "bayes.training.averages:average_bayes_factors",
    "leverage": "linear_model.fit:Fit.iter_residuals_and_leverages",
    "monte_carlo": "simulation.simulator:Simulator.iter_steps",
    "partial": "bayes.training.partial:compute_partial_log_marginals",
    "posterior_probability": "bayes.posteriors:compute_posterior_probabilities",
    "prediction": "linear_model.prediction:predict_rows",
    "quandt": "mixtures.em:WeightedRegression.compute_residuals",
    "row_preference": "linear_model.diagnostics:decompose_bic_difference",
    "simulated_p": "hypothesis_tests.exceedances:is_as_extreme",
    "spiegelhalter_smith": "bayes.training.spiegelhalter_smith:iter_spiegelhalter_smith_steps",
    "stability": "resampling.stability:iter_subsample_loss_steps",
    "transitions": "simulation.transitions:build_markov_chain",
    "vif": "linear_model.diagnostics:VarianceInflation.by_term",
}
_TOOL_ID = 4  # not one that sys.monitoring reserves for debuggers, coverage or profilers


def resolve_code(method_id):
    """Return the code object of the function that `IMPLEMENTATIONS` lists for `method_id`."""
    function = pkgutil.resolve_name(f"nnsel_gui.core.{IMPLEMENTATIONS[method_id]}")
    return (function.func if isinstance(function, cached_property) else function).__code__


@contextmanager
def require_method_calls(method_ids):
    """Raise AssertionError unless the block calls, on any thread, the implementation of each of `method_ids`."""
    codes = {method_id: resolve_code(method_id) for method_id in method_ids}
    called_codes, event = set(), sys.monitoring.events.PY_START
    sys.monitoring.use_tool_id(_TOOL_ID, "reference markers")
    sys.monitoring.register_callback(_TOOL_ID, event, lambda code, offset: called_codes.add(code))
    for code in codes.values():
        sys.monitoring.set_local_events(_TOOL_ID, code, event)
    try:
        yield
    finally:
        sys.monitoring.free_tool_id(_TOOL_ID)
    if uncalled := {key: IMPLEMENTATIONS[key] for key, code in codes.items() if code not in called_codes}:
        raise AssertionError(f"the test has a reference marker for methods that it never called: {uncalled}")
