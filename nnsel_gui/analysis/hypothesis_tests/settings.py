"""The settings of the tests, and their application to a pair of models."""

from collections.abc import Iterator

from nnsel_gui.analysis.workspace import Workspace
from nnsel_gui.core.errors import InputError
from nnsel_gui.core.hypothesis_tests.definitions import cross_scale_j, lr_ar1, pe
from nnsel_gui.core.hypothesis_tests.evaluator import PREFERRED_TESTS, TESTS, PairTestOptions
from nnsel_gui.core.hypothesis_tests.residual_diagnostics import ResidualDiagnostics
from nnsel_gui.core.hypothesis_tests.runner import PairTestReport, run_pair_tests
from nnsel_gui.core.linear_model.robust import CovarianceType
from nnsel_gui.core.linear_model.row_structure import ErrorModel
from nnsel_gui.core.progress import Step
from nnsel_gui.i18n import Message
from nnsel_gui.study.common_settings import SEED
from nnsel_gui.study.settings import ChoiceSetting, NumberSetting, Setting
from nnsel_gui.study.structure_settings import TIME_ORDER as TIME_ORDER

_AUTOMATIC = {"auto": Message("automatic")}
_DEFAULT_TEST_IDS = frozenset(key for key, test in TESTS.items() if test.runs_by_default)
_MIN_CLUSTER_COUNT = 5  # with fewer groups, a cluster-robust test can hardly ever reject

TEST = ChoiceSetting(
    "tests.test", Message("Test"),
    Message(
        "The test that gives the verdict. Automatic is J, nested F for a nested pair, PE across scales, or the AR(1) "
        "likelihood ratio for an autocorrelated series."
    ),
    "auto", options={**_AUTOMATIC, **{key: test.label for key, test in TESTS.items() if test.get_variant() is test}},
)  # fmt: skip
COVARIANCE = ChoiceSetting(
    "tests.covariance", Message("Covariance"),
    Message(
        "HC3 allows for heteroskedasticity, Newey-West for autocorrelation too, and cluster-robust for any correlation "
        "within a group. Automatic follows the structure of the rows and the residuals."
    ),
    "auto", options={**_AUTOMATIC, **{covariance.value: covariance.label for covariance in CovarianceType}},
)  # fmt: skip
LAG: NumberSetting[int | None] = NumberSetting(
    "tests.lag", Message("Newey-West lag"),
    Message("How many rows apart errors may be correlated. Automatic is 4(n/100)^(2/9), rounded down."),
    None, minimum=0, maximum=10**6, integer=True, advanced=True,
)  # fmt: skip
DRAWS: NumberSetting[int] = NumberSetting(
    "tests.test_draws", Message("Draws"), Message("The number of simulated data sets for each simulated p-value."),
    PairTestOptions.draws, minimum=19, maximum=10**10, integer=True, advanced=True,
)  # fmt: skip
TEST_SETTINGS: tuple[Setting, ...] = (TEST, COVARIANCE, LAG, DRAWS, SEED)


def get_requested_tests(workspace: Workspace) -> frozenset[str]:
    """Return the test ids in `workspace.method_ids`, or the default ones if it has none."""
    requested = workspace.method_ids.intersection(TESTS)
    return requested or _DEFAULT_TEST_IDS


def get_requested_covariance(workspace: Workspace) -> CovarianceType | None:
    """Return the chosen covariance estimator, or None. Raise InputError if it needs a group that the rows lack."""
    covariance = None if workspace[COVARIANCE] == "auto" else CovarianceType(workspace[COVARIANCE])
    if covariance is CovarianceType.CLUSTER and workspace.structure.group is None:
        raise InputError(Message("A cluster-robust test needs a group. Choose the group's column."))
    return covariance


def build_options(workspace: Workspace, test_ids: frozenset[str] = frozenset()) -> PairTestOptions:
    """Translate the settings and the structure of the rows. `test_ids` are run in addition to the deciding test."""
    requested, covariance, structure = (
        get_requested_tests(workspace),
        get_requested_covariance(workspace),
        workspace.structure,
    )
    diagnostics = None
    has_intercepts = structure.error_model is ErrorModel.RANDOM_INTERCEPT
    if structure.is_clustered or (has_intercepts and structure.group_count >= _MIN_CLUSTER_COUNT):
        diagnostics = ResidualDiagnostics(is_clustered=True)
    elif structure.error_model is ErrorModel.AR1:
        diagnostics = ResidualDiagnostics(is_autocorrelated=True)
    priority = (*(test.id for test in PREFERRED_TESTS), *TESTS)
    uses_ratio = diagnostics and diagnostics.is_autocorrelated and not covariance and requested >= _DEFAULT_TEST_IDS
    preferred_ids = tuple(
        key for key in priority if key in requested or (key == cross_scale_j.id and pe.id in requested)
    )
    return PairTestOptions(
        test_ids,
        (lr_ar1.id, *preferred_ids) if uses_ratio else preferred_ids,
        covariance,
        workspace[LAG],
        diagnostics,
        workspace[DRAWS],
        workspace[SEED],
        tuple(TESTS.keys() & {workspace[TEST]}),
        structure.rows,
    )


def run_configured_tests(
    workspace: Workspace, pair: tuple[int, int], test_ids: frozenset[str] = frozenset()
) -> Iterator[Step[PairTestReport]]:
    """Run the deciding test of `pair`, and those in `test_ids`. Every page shares the cached results."""
    options, cache = build_options(workspace, test_ids), workspace.cache.get_partition("tests")
    return run_pair_tests(workspace.comparison, pair, options, cache, workspace.adjusted_comparison)
