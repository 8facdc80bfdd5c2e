import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import CHECKOUT, require
from tests.support.plugin import install_stand_ins

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

for variable in ("GRAPHSHOT_STORE", "GRAPHSHOT_BROKER"):
    os.environ.pop(variable, None)
os.environ.setdefault("GRAPHSHOT_CACHE", str(CHECKOUT / ".cache" / "graphshot"))
os.environ.setdefault("GRAPHSHOT_I3D_WEIGHTS", str(CHECKOUT / ".cache" / "i3d-test-weights.pt"))
if data := os.environ.get("GRAPHSHOT_SAMPLE_DATA"):
    os.environ["GRAPHSHOT_SAMPLE_DATA"] = str(Path(data).resolve())
programs = [Path(sys.executable).parent, os.environ["PATH"], *CHECKOUT.glob(".cache/*/bin")]
os.environ["PATH"] = os.pathsep.join(map(str, programs))


@pytest.fixture(scope="session")
def sample_data():
    return Path(
        require(os.environ.get("GRAPHSHOT_SAMPLE_DATA"), "GRAPHSHOT_SAMPLE_DATA is not set")
    )


@pytest.fixture(scope="session", autouse=True)
def stand_ins(tmp_path_factory):
    install_stand_ins(tmp_path_factory.mktemp("plugin"))


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
