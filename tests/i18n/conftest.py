import numpy as np
import pytest

from nnsel_gui.i18n.language import Language, use_language
from tests.i18n.pseudo_locale import PseudoTranslations


@pytest.fixture(scope="session")
def pseudo_language():
    return Language(PseudoTranslations())


@pytest.fixture
def pseudo_locale(pseudo_language):
    with use_language(pseudo_language):
        yield


@pytest.fixture
def data_path(tmp_path):
    """A data file without words. It has a factor, a date, a missing value, an outlier and a collinear column."""
    x1, x2, x3, noise = np.random.default_rng(1).uniform(1, 3, (4, 30)).round(2)
    y = 2 * x1 + x2 + noise + 6 * (np.arange(30) == 4)
    rows = [
        f"{y[i]:.2f},{x1[i]},{x2[i]},{x3[i] if i else ''},{2 * x1[i]},{'αβγ'[i % 3]},2024-01-{i + 1:02}"
        for i in range(30)
    ]
    (path := tmp_path / "d1.csv").write_text("\n".join(["y,x1,x2,x3,x4,g,t", *rows]))
    return path
