"""Small designs with absorbed factors, and the same designs with dummies."""

from dataclasses import replace

import numpy as np

from nnsel_gui.core.linear_model.design import Design, Factor, Term


def build_factors(rng, row_count):
    unit, period, age = (rng.integers(count, size=row_count) for count in (30, 8, 6))
    codes = {
        "unit": unit,  # it has singletons, and may have unused levels
        "period": period,
        "sector": unit // 4,  # units are nested in it
        "era": period // 3,
        "island": unit % 3 * 4 + rng.integers(4, size=row_count),  # three connected components with unit
        "sparse": np.where(rng.random(row_count) < 0.1, rng.integers(30, size=row_count), unit) // 2,
        "age": age,
        "cohort": period - age + 5,  # a linear dependency that no pair of factors has
    }
    return {label: Factor(label, values, int(values.max()) + 1) for label, values in codes.items()}


def build_dummies(factors):
    return [(factor.codes == level).astype(float) for factor in factors for level in range(factor.level_count)]


def build_design(response, columns, factors=()):
    labels = tuple(f"x{index}" for index in range(len(columns)))
    terms = tuple(Term(label, (index,), frozenset([label])) for index, label in enumerate(labels))
    return Design("M", response, tuple(columns), labels, not factors, terms, absorbed=tuple(factors))


def expand_design(design):
    """Return the same model with dummies, which come first so that a collinear regressor is the one aliased."""
    expanded = build_design(design.response, [*build_dummies(design.absorbed), *design.columns])
    return replace(expanded, offset=design.offset, has_intercept=design.has_intercept or bool(design.absorbed))
