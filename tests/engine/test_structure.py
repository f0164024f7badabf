import ast
import os
import subprocess
import sys
import tomllib

import pytest
import vermin
from inventories import survey
from road_asset_mapper.core.common import schema
from road_asset_mapper.core.common.locations import ROOT, plugin_version

# From the top down. Each imports only those after it.
OUTSIDE_THE_ENGINE = ("ui", "processing_provider", "bridge")
ROOMS = ("jobs", "products", "training", "merging", "survey", "base", "common")


def imports_of(path):
    """Top-level names of outside modules, and the plugin's own files, that a file imports."""
    outside, inside = set(), set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            outside |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            outside.add(node.module.split(".")[0])
        elif isinstance(node, ast.ImportFrom):
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            candidates = [base.with_suffix(".py"), *(base / f"{a.name}.py" for a in node.names)]
            inside |= {file for file in candidates if file.is_file()}
    return outside, inside


def test_the_engine_imports_neither_qgis_nor_qt():
    files = list((ROOT / "core").rglob("*.py"))
    assert len(files) > 50
    for path in files:
        outside, inside = imports_of(path)
        assert not {name for name in outside if name == "qgis" or "Qt" in name}, path
        assert all(file.is_relative_to(ROOT / "core") for file in inside), path


def room_of(path):
    folders = path.relative_to(ROOT).parts[:-1]
    return folders[1] if folders[0] == "core" else folders[0]


def test_imports_run_only_downwards():
    assert {room_of(path) for path in (ROOT / "core").glob("*/*.py")} == set(ROOMS)
    assert [path.name for path in (ROOT / "core").glob("*.py")] == ["__init__.py"]
    floors = [*OUTSIDE_THE_ENGINE, *ROOMS]
    for folder in (*OUTSIDE_THE_ENGINE, *(f"core/{room}" for room in ROOMS)):
        for path in (ROOT / folder).rglob("*.py"):
            allowed = floors[floors.index(room_of(path)) :]
            if folder in OUTSIDE_THE_ENGINE:
                allowed = {*allowed} - {*ROOMS} | {"common"}
            assert set(map(room_of, imports_of(path)[1])) <= set(allowed), path


def files_that_run_in_qgis():
    waiting, seen = [ROOT / "plugin.py", *(ROOT / "core" / "common").rglob("*.py")], set()
    while waiting:
        seen.add(path := waiting.pop())
        waiting += imports_of(path)[1] - seen
    assert ROOT / "core" / "common" / "schema.py" in seen
    return sorted(seen)


def test_what_runs_in_qgis_needs_no_extra_package():
    for path in files_that_run_in_qgis():
        assert imports_of(path)[0] <= sys.stdlib_module_names | {"qgis", "processing"}, path


def test_what_runs_in_qgis_uses_nothing_newer_than_python_39():
    """Covers the lines that the next test does not reach."""
    for path in files_that_run_in_qgis():
        source = path.read_text(encoding="utf-8")
        assert (vermin.detect(source)[1] or (3, 0)) <= (3, 9), path
        for node in ast.walk(ast.parse(source, feature_version=(3, 9))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "isinstance":
                assert not isinstance(node.args[1], ast.BinOp), path


def test_what_runs_in_qgis_runs_on_python_39(tmp_path):
    if not (python := os.environ.get("ROAD_ASSET_TEST_PYTHON39")):
        pytest.skip("no Python 3.9 is set up here")
    signs = [(40, 2, "stop"), (70, 2, "danger"), (100, 2, "no_entry")]
    inventory = survey(tmp_path / "roads.gpkg", 1, 130, signs, cep_m=0)
    survey(tmp_path / "roads.gpkg.later.gpkg", 2, 130, signs, cep_m=0)
    modules = [
        ".".join(p.relative_to(ROOT).with_suffix("").parts) for p in files_that_run_in_qgis()
    ]
    script = ROOT / "tests" / "support" / "in_old_python.py"
    subprocess.run([python, "-IB", script, inventory, tmp_path, *modules], check=True)


@pytest.mark.parametrize(
    "layout",
    [*schema.LAYOUTS.values(), *schema.HISTORY_LAYOUTS, *schema.DERIVED_LAYOUTS],
    ids=lambda layout: layout.name,
)
def test_field_names_fit_a_shapefile(layout):
    names = [field.name for field in layout.fields]
    assert max(map(len, names)) <= 10
    assert len(set(names)) == len(names)


def test_the_wheel_lists_every_engine_package_and_the_plugin_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = [file.parent.relative_to(ROOT) for file in (ROOT / "core").rglob("__init__.py")]
    expected = {".".join(("road_asset_mapper", *folder.parts)) for folder in folders}
    assert expected <= set(project["tool"]["setuptools"]["packages"])
    assert project["project"]["version"] == plugin_version()


def test_the_shipped_weights_leave_room_in_a_zip_of_25_mb():
    sizes = [path.stat().st_size for path in (ROOT / "models").glob("*/*.onnx")]
    assert len(sizes) == 7
    assert sum(sizes) < 22e6
