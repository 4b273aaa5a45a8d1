"""Builds the simulator's inputs from a study."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from nnsel_gui.analysis.monte_carlo import settings
from nnsel_gui.analysis.monte_carlo.dependence import build_dependence, find_simulated_group
from nnsel_gui.analysis.monte_carlo.synthetic_data import RESPONSE, create_design_sampler, generate_dataset
from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.criteria.scores import Score
from nnsel_gui.core.errors import InputError, NotApplicableError, Unavailable
from nnsel_gui.core.linear_model.comparison import Comparison
from nnsel_gui.core.linear_model.design import INTERCEPT
from nnsel_gui.core.simulation.experiment import Experiment
from nnsel_gui.core.simulation.generating_process import GeneratingProcess, ProcessSpec, build_process
from nnsel_gui.data.dataset import Dataset
from nnsel_gui.formula.dependencies import DependencyResolver
from nnsel_gui.formula.sample import EstimationSample, build_sample
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED, TUNING
from nnsel_gui.study.settings import StudyNames
from nnsel_gui.study.study import Model

_MODEL_SETTINGS = (settings.TRUE_FORMULA, *settings.PREDICTOR_SETTINGS, SEED)
_DEFAULT_SYNTHETIC_SLOPE = 0.3


@dataclass(frozen=True)
class Scenario:
    """What is simulated: the candidates, the criteria and the data-generating process."""

    models: tuple[Model, ...]  # the candidates
    true_formula: str  # of a true model that is not a candidate, whose index is len(models); otherwise empty
    true_model_names: tuple[str, ...]  # by model index, including that model
    scores: tuple[Score, ...]  # those simulated
    unavailable_scores: Mapping[Score, Unavailable]  # those requested but not simulated
    unscored_indices: Mapping[Score, list[int]]  # the candidates for which each score is undefined
    spec: ProcessSpec
    specified_coefficients: tuple[tuple[str, float], ...]
    row_count: int
    correlation: float | None  # of generated predictors; None if they come from the data
    redraws_predictors: bool
    has_lagged_response: bool
    seed: int
    group: str | None = None  # the column that clustered errors follow

    @property
    def model_names(self) -> tuple[str, ...]:
        return self.true_model_names[: len(self.models)]


@dataclass(frozen=True)
class _SimulationModels:
    """The fitted candidates, followed by the true model if it is not a candidate."""

    data: Dataset
    sample: EstimationSample
    comparison: Comparison


def get_simulation_names(workspace: Workspace) -> StudyNames:
    """Return the names that settings may refer to, with or without data."""
    models = _get_models(workspace)
    labels = dict.fromkeys(label for fit in models.comparison.fits for label in fit.labels)
    return StudyNames(workspace.model_names, tuple(models.data.table.by_name), tuple(labels))


def build_experiment(workspace: Workspace) -> Experiment:
    def create_experiment() -> Experiment:
        study, models = workspace.study, _get_models(workspace)
        if len(study.models) < 2:
            raise NotApplicableError(Message("Add a second model to compare with."))
        scores = [settings.SCORES[key] for key in study[settings.CRITERIA]]
        should_redraw = study.data is None and study[settings.REDRAW]
        redraw = create_design_sampler(study, models.sample) if should_redraw else None
        return Experiment(models.comparison, scores, workspace.tuning, len(study.models), redraw)

    key = tuple(workspace[setting] for setting in (*_MODEL_SETTINGS, settings.CRITERIA, *TUNING))
    return workspace.cache.get_partition("simulation.experiment", 1).get_or_compute(key, create_experiment)


def get_true_model_index(workspace: Workspace) -> int | None:
    """Return the index of the true model, or None if each candidate is true in turn."""
    if workspace[settings.TRUE_FORMULA]:
        return len(workspace.study.models)
    choice = workspace[settings.TRUE_MODEL]
    return None if choice == settings.ALL_MODELS else workspace.find_model_index(choice)


def build_processes(workspace: Workspace, model_indices: Iterable[int]) -> list[GeneratingProcess]:
    spec, fits = _build_process_spec(workspace), _get_models(workspace).comparison.fits
    return [build_process(fits[index], index, spec) for index in model_indices]


def build_scenario(workspace: Workspace, experiment: Experiment) -> Scenario:
    study, evaluators = workspace.study, experiment.evaluators
    return Scenario(
        study.models,
        study[settings.TRUE_FORMULA],
        tuple(fit.name for fit in experiment.comparison.fits),
        tuple(item.score for item in evaluators),
        experiment.unavailable_scores,
        {item.score: np.flatnonzero(item.score_indices < 0).tolist() for item in evaluators},
        _build_process_spec(workspace),
        study[settings.BETA],
        experiment.n,
        None if study.data else study[settings.CORRELATION],
        experiment.design_sampler is not None,
        _has_lagged_response(_get_models(workspace)),
        study[SEED],
        find_simulated_group(workspace),
    )


def _get_models(workspace: Workspace) -> _SimulationModels:
    study = workspace.study
    if study.data is None and not study.models:
        raise InputError(
            Message(
                "Add models such as y ~ x1 and y ~ x1 + x2 to simulate on generated predictors, or open a data file."
            )
        )
    if not study.models or (study.data and not study[settings.TRUE_FORMULA]):
        return _SimulationModels(workspace.data, workspace.sample, workspace.comparison)

    def fit_models() -> _SimulationModels:
        data = study.data or generate_dataset(study)
        formulas = {model.name: model.formula for model in study.models}
        if true_formula := study[settings.TRUE_FORMULA]:
            formulas[f"“{true_formula}”"] = true_formula
        try:
            sample = build_sample(data, formulas)
        except InputError as error:
            if error.model == len(study.models):
                raise InputError(Message(t"The true model can't be built. {error}")) from error
            raise
        models = _SimulationModels(
            data, sample, Comparison(sample.designs, sample.weights, sample.rows, sample.positions)
        )
        if study.data is None:
            _check_synthetic_models(models)
        return models

    key = tuple(workspace[setting] for setting in _MODEL_SETTINGS)
    return workspace.cache.get_partition("simulation.models", 1).get_or_compute(key, fit_models)


def _check_synthetic_models(models: _SimulationModels) -> None:
    if models.sample.design_specs[0].response_columns != (RESPONSE,):
        raise InputError(Message(t"Without a data file the response must be {RESPONSE}."), model=0)
    if _has_lagged_response(models):
        raise InputError(Message(t"Without a data file there are no earlier values of {RESPONSE} to lag."))
    for index, fit in enumerate(models.comparison.fits):
        if fit.df < 1:
            raise InputError(Message(t"{fit.name} has as many coefficients as rows. Use more rows."), model=index)


def _has_lagged_response(models: _SimulationModels) -> bool:
    find_dependencies = DependencyResolver(models.data.table, models.data.overlay.definitions).find_dependencies
    formulas = [spec.formula for spec in models.sample.design_specs]
    response_names = {name for name, _ in find_dependencies(formulas[0].response)}
    variables = {variable for formula in formulas for variable in formula.variables}
    return any(name in response_names and lag for node in variables for name, lag in find_dependencies(node))


def _build_process_spec(workspace: Workspace) -> ProcessSpec:
    study = workspace.study
    settings.BETA.check_names(study[settings.BETA], get_simulation_names(workspace))
    spec = ProcessSpec(
        study[settings.COEFFICIENTS],
        study[settings.ERRORS],
        study[settings.SIGMA],
        study[settings.SCALE],
        study[settings.SLOPE],
        dict(study[settings.BETA]),
        study[settings.ERROR_DF],
        build_dependence(workspace, _get_models(workspace).sample),
    )
    if study.data:
        return spec
    if spec.coefficients == "posterior":
        raise InputError(Message("Drawing coefficients from the posterior requires a data file."))
    if spec.errors == "residuals":
        raise InputError(Message("Resampling residuals requires a data file."))
    slope = _DEFAULT_SYNTHETIC_SLOPE if spec.slope is None and spec.coefficients == "fixed" else spec.slope
    return replace(spec, sigma=spec.sigma or 1.0, slope=slope, values={INTERCEPT: 0.0, **spec.values})
