"""The coefficients that absorbed factors would have as dummies."""

from nnsel_gui.core.linear_model.design import INTERCEPT
from nnsel_gui.core.linear_model.fit import Fit
from nnsel_gui.core.linear_model.level_effects import estimate_level_effects
from nnsel_gui.formula.design_spec import DesignSpec


def list_coefficients(fit: Fit, spec: DesignSpec) -> dict[str, float]:
    """Return the estimates by label. Those of `spec.level_labels` are included if they are all identified."""
    coefficients = dict(zip(fit.labels, fit.coefficients.tolist(), strict=True))
    if not spec.level_labels or fit.absorbed_rank != 1 + sum(map(len, spec.level_labels.values())):
        return coefficients
    effects = estimate_level_effects(fit)
    coefficients = {INTERCEPT: float(sum(values[0] for values in effects.values())), **coefficients}
    for factor, labels in spec.level_labels.items():
        coefficients.update(zip(labels, (effects[factor][1:] - effects[factor][0]).tolist(), strict=True))
    return coefficients
