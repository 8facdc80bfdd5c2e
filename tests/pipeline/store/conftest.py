import pytest

from tests.support import media
from tests.support.stores import computed, extract  # noqa: F401


@pytest.fixture
def shades(workdir, computed):  # noqa: F811
    expected = media.write_shades(workdir / "shades", 10)
    assert extract().extracted == 10
    computed.clear()
    return expected
