import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def sample_data():
    folder = os.environ.get("GRAPHSHOT_SAMPLE_DATA")
    if not folder:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("GRAPHSHOT_SAMPLE_DATA is not set")
    return Path(folder).resolve()
