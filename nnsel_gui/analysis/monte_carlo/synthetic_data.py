"""Simulation without a data file: models of y on generated predictors x1, x2, …"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nnsel_gui.analysis.monte_carlo.dependence import build_consecutive_dependence
from nnsel_gui.analysis.monte_carlo.settings import CORRELATION, CRITERIA, PREDICTORS, ROWS, TRUE_FORMULA, TRUE_MODEL
from nnsel_gui.core.arrays import FloatArray
from nnsel_gui.core.criteria.definitions import aic, bic
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.linear_model.design import Design
from nnsel_gui.core.simulation.experiment import DesignSampler
from nnsel_gui.core.simulation.predictors import draw_correlated_columns
from nnsel_gui.core.streams import create_block_rng
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.data.table import MAX_CELL_COUNT, Column, Table
from nnsel_gui.formula.sample import EstimationSample
from nnsel_gui.i18n import Message, translate
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.study import Study

RESPONSE = "y"
_PREDICTOR_PATTERN = re.compile(r"\bx([1-9]\d{0,2})\b")


def create_synthetic_study() -> Study:
    """Create a study with a true model, a submodel of it, a supermodel and a non-nested model."""
    formulas = ("y ~ x1", "y ~ x1 + x2", "y ~ x1 + x2 + x3", "y ~ x1 + x3")
    study = Study().with_models_added(*formulas).with_setting(CRITERIA, [aic.id, bic.id])
    return study.with_setting(TRUE_MODEL, study.models[1].name)


def get_synthetic_columns(study: Study) -> tuple[str, ...]:
    """Return the names of the response and the generated predictors."""
    formulas = " ".join([study[TRUE_FORMULA], *(model.formula for model in study.models)])
    count = max([study[PREDICTORS], *map(int, _PREDICTOR_PATTERN.findall(formulas))])
    return (RESPONSE, *(f"x{number}" for number in range(1, count + 1)))


def generate_dataset(study: Study) -> Dataset:
    """Generate the predictors, and a placeholder response in (0, 1), the domain of every transform."""
    names, n = get_synthetic_columns(study), study[ROWS]
    if len(names) * n > MAX_CELL_COUNT:
        raise InputError(Message(t"At most {MAX_CELL_COUNT} values can be generated. Use fewer rows."))
    rng = create_block_rng(study[SEED], "predictors")
    predictors = _draw_predictors(rng, study, len(names) - 1, n)
    columns = map(Column, names, [rng.uniform(0.1, 0.9, n), *predictors], strict=False)
    return Dataset(Table(tuple(columns)), translate("Generated predictors"))


def _draw_predictors(
    rng: np.random.Generator, study: Study, count: int, n: int, replicates: int | None = None
) -> FloatArray:
    """Draw columns with the errors' dependence, without which it would hardly affect any model's score."""
    predictors = draw_correlated_columns(rng, count, n, study[CORRELATION], replicates)
    dependence = build_consecutive_dependence(study, n)
    return dependence.correlate_rows(predictors.reshape(-1, n)).reshape(count, -1) if dependence else predictors


def create_design_sampler(study: Study, sample: EstimationSample) -> DesignSampler:
    """Create a function that builds the designs of `sample` on new predictors, with the same knots and levels."""
    predictor_names = sorted({name for spec in sample.design_specs for name in spec.predictors})
    lag_rows = study[ROWS] - len(sample.rows)

    def draw_designs(rng: np.random.Generator, replicates: int, n: int) -> Sequence[Design]:
        predictors = _draw_predictors(rng, study, len(predictor_names) or 1, n, replicates)
        if lag_rows:  # the first rows' lagged values come from the previous replicate
            predictors = np.pad(predictors, ((0, 0), (lag_rows, 0)), mode="wrap")
        table = Table(tuple(map(Column, predictor_names, predictors, strict=False)), content_id="")
        column_cache: dict[str, FloatArray] = {}
        designs = []
        for design, spec in zip(sample.designs, sample.design_specs, strict=True):
            try:
                evaluated = spec.build_design(table, strict=True)
            except InputError as error:
                message = Message(t"A term of {design.name} is undefined on some of the redrawn predictors.")
                raise InputError(message) from error
            pairs = zip(design.labels, evaluated.columns, strict=True)
            columns = tuple(column_cache.setdefault(label, column[lag_rows:]) for label, column in pairs)
            offset = None if evaluated.offset is None else evaluated.offset[lag_rows:]
            designs.append(replace(design, columns=columns, offset=offset))
        return designs

    return draw_designs
