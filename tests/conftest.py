"""Fixtures for both suites: `engine` runs in the engine's Python, `qgis` in QGIS's."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from road_asset_mapper.bridge import engine

TESTS = Path(__file__).resolve().parent
sys.path.insert(0, str(TESTS / "support"))


def pytest_runtest_setup(item):
    if (mark := item.get_closest_marker("not_under_wine")) and "ROAD_ASSET_TEST_WINE" in os.environ:
        pytest.skip(f"{item.name} cannot run under Wine: {mark.args[0]}")


@pytest.fixture(scope="session", autouse=True)
def own_work_folder(tmp_path_factory):
    """So that no test is served from the results of another run."""
    os.environ["ROAD_ASSET_MAPPER_WORK"] = str(tmp_path_factory.mktemp("work"))


@pytest.fixture(scope="session")
def real_data():
    folder = TESTS.parents[1] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("other people's real data is not beside the checkout, in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    """A folder with front.mp4, rear.mp4, drive.gpx and truth.gpkg, rendered once per run."""
    folder = Path(os.environ.get("ROAD_ASSET_TEST_FILES") or tmp_path_factory.mktemp("rendered"))
    if not (folder / "truth.gpkg").exists():
        script = TESTS / "support" / "render_drive.py"
        subprocess.run([engine.python(), "-I", script, folder], check=True)
    return folder
