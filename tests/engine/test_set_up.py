"""Setting up and starting the engine, on computers that make it hard."""

import errno
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from road_asset_mapper.bridge import engine, environment
from road_asset_mapper.bridge.base_python import find_base_python
from road_asset_mapper.bridge.diagnostics import diagnostics
from road_asset_mapper.core.common import files, programs
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.progress import SILENT
from road_asset_mapper.core.survey.recognition import runtime

ENDING = ".exe" if sys.platform == "win32" else ""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def requirements(home, tmp_path, monkeypatch):
    """An engine of the test's own, and the file that says what to install in it."""
    monkeypatch.setenv("ROAD_ASSET_MAPPER_HOME", str(home))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    for name in ("PIP_FIND_LINKS", "PIP_EXTRA_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    (path := tmp_path / "requirements.txt").touch()
    monkeypatch.setattr(environment, "_requirements", lambda part: path)
    return path


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A package server on this computer that has only a pip, and OpenVINO for another system."""
    for name, tags in (("pip", "py3-none-any"), ("openvino", "cp39-cp39-win32")):
        (folder := tmp_path / "index" / name).mkdir(parents=True)
        with zipfile.ZipFile(folder / f"{name}-99-{tags}.whl", "w") as wheel:
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 99\n"
            wheel.writestr(f"{name}-99.dist-info/METADATA", metadata)
            wheel.writestr(f"{name}-99.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path / "index")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{server.server_port}")
        yield tmp_path / "index"
        server.shutdown()


def test_a_missing_wheel_is_not_blamed_on_the_internet(requirements, index):
    requirements.write_text("openvino>=1")
    with pytest.raises(UserError, match="no build of the package openvino") as caught:
        environment.set_up("part", SILENT)
    assert "internet" not in str(caught.value)


def test_a_server_that_gives_nothing_is_blamed_on_the_connection(requirements, index):
    requirements.write_text("openvino>=1")
    shutil.rmtree(index)
    with pytest.raises(UserError, match="internet connection"):
        environment.set_up("part", SILENT)


def test_an_offline_folder_is_told_what_it_lacks(requirements, tmp_path):
    requirements.write_text("openvino>=1")
    with pytest.raises(UserError, match="lacks the package openvino"):
        environment.set_up("part", SILENT, variables={environment.WHEELS_VARIABLE: str(tmp_path)})


def test_an_engine_that_installs_but_cannot_map_is_not_ready(requirements):
    with pytest.raises(UserError, match="(?s)trial run failed.*No module named"):
        environment.set_up(environment.ENGINE, SILENT)
    assert not environment.is_ready(environment.ENGINE)


def test_an_engine_is_not_ready_once_its_python_has_gone(requirements):
    environment.set_up("part", SILENT)
    settings = engine.folder() / "pyvenv.cfg"
    settings.write_text(re.sub("executable = .*", "executable = gone", settings.read_text()))
    assert not environment.is_ready("part")
    environment.set_up("part", SILENT)
    assert environment.is_ready("part")


@pytest.mark.parametrize("code", [1260, 4551])
def test_a_policy_that_blocks_the_engine_is_named(code, tmp_path, monkeypatch):
    def blocked(*arguments, **options):
        error = OSError(errno.EINVAL, "Dieses Programm wurde blockiert")
        error.winerror = code
        raise error

    monkeypatch.setattr(subprocess, "Popen", blocked)
    for attempt in (lambda: engine.run_job("a.b", {}, tmp_path), lambda: find_base_python(None)):
        with pytest.raises(UserError, match="security policy.*blockiert.*IT department"):
            attempt()


@pytest.fixture
def own_logs(tmp_path, monkeypatch):
    """The real engine, with its logs elsewhere."""
    python = engine.python()
    monkeypatch.setattr(engine, "python", lambda: python)
    monkeypatch.setenv("ROAD_ASSET_MAPPER_HOME", str(tmp_path))


def log_named_in(error):
    return Path(str(error).rpartition("The details are in ")[2])


def test_a_fault_leaves_a_traceback_that_message_and_diagnostics_name(own_logs, tmp_path):
    with pytest.raises(UserError, match="fault of its own") as caught:
        engine.run_job("mapping.sample_drive", {}, tmp_path)
    log = log_named_in(caught.value)
    assert re.search("(?s)Traceback.*in parameters_from.*TypeError", log.read_text("utf-8"))
    assert str(log) in diagnostics({})


def test_a_crash_in_a_library_leaves_a_traceback_too(own_logs, tmp_path, monkeypatch):
    real_run = engine.run
    script = "import faulthandler\ndef decode(): faulthandler._sigsegv()\ndecode()"

    def crashing(command, *further):
        return real_run([*command[:-1], "-c", script], *further)

    monkeypatch.setattr(engine, "run", crashing)
    with pytest.raises(UserError, match="stopped unexpectedly") as caught:
        engine.run_job("mapping.survey", {}, tmp_path)
    assert "in decode" in log_named_in(caught.value).read_text("utf-8")


def test_a_read_only_folder_is_refused_at_once(tmp_path, monkeypatch):
    attempts = []

    def denied(path, *arguments, **options):
        attempts.append(path)
        assert len(attempts) < 3
        raise PermissionError(errno.EACCES, "Access is denied")

    # On Windows, `tempfile` asks `os.access`, which knows no access lists, and then tries again.
    as_windows = SimpleNamespace(**vars(os) | {"name": "nt", "open": denied})
    monkeypatch.setattr(tempfile, "_os", as_windows)
    monkeypatch.setattr(os, "open", denied)
    with pytest.raises(UserError, match="cannot be written .Access is denied"):
        files.check_writable(tmp_path / "roads.gpkg")


@pytest.mark.not_under_wine("its files do not inherit access lists")
def test_results_get_the_access_rights_of_their_folder(tmp_path):
    with files.replacing(tmp_path / "roads.gpkg") as draft:
        draft.touch(0o600)  # as private as Windows makes whatever is in a temporary folder
    with files.replacing(tmp_path / "photos") as draft:
        draft.mkdir(0o700)
        (draft / "1.jpg").touch(0o600)
    (tmp_path / "usual").mkdir()
    (tmp_path / "usual.txt").touch()
    for made, usual in (
        ("roads.gpkg", "usual.txt"),
        ("photos/1.jpg", "usual.txt"),
        ("photos", "usual"),
    ):
        assert (tmp_path / made).stat().st_mode == (tmp_path / usual).stat().st_mode


def make_program(path):
    path.parent.mkdir(parents=True)
    path.touch(0o755)
    return path


def test_programs_are_found_where_their_installers_put_them(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    exiftool = make_program(tmp_path / f"Programs/ExifTool/exiftool{ENDING}")
    python = make_program(tmp_path / f"Programs/Python/Python312/python{ENDING}")
    assert exiftool in programs.find_programs("exiftool")
    assert python in programs.find_programs("python")


def test_the_chosen_exiftool_is_used_or_missed(tmp_path, monkeypatch):
    chosen = make_program(tmp_path / "tools" / "metadata.exe")
    monkeypatch.setenv(programs.EXIFTOOL_VARIABLE, str(chosen))
    assert programs.find_exiftool() == chosen
    chosen.unlink()
    with pytest.raises(UserError, match="no longer at"):
        programs.find_exiftool()


@pytest.mark.parametrize("in_use", ["CUDAExecutionProvider", "CPUExecutionProvider"])
def test_cuda_counts_only_if_a_model_really_runs_on_it(in_use, monkeypatch):
    session = SimpleNamespace(get_providers=lambda: [in_use])
    built_with_cuda = SimpleNamespace(
        get_available_providers=lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"],
        InferenceSession=lambda *arguments, **options: session,
        __spec__=True,
    )
    monkeypatch.setitem(sys.modules, "onnxruntime", built_with_cuda)
    assert runtime.has_cuda.__wrapped__() == in_use.startswith("CUDA")


@pytest.mark.parametrize(("has_avx512", "expected"), [(True, "bf16"), (False, "int8")])
def test_bf16_is_not_chosen_on_a_cpu_that_only_converts_it(has_avx512, expected, monkeypatch):
    offering = SimpleNamespace(get_property=lambda *name: ["BF16", "FP32", "INT8"])
    monkeypatch.setattr(runtime, "_core", lambda: offering)
    monkeypatch.setattr(runtime.platform, "machine", lambda: "AMD64")
    monkeypatch.setattr(runtime.cv2, "checkHardwareSupport", lambda feature: has_avx512)
    monkeypatch.delenv("ROAD_ASSET_MAPPER_PRECISION", raising=False)
    assert runtime.precision.__wrapped__() == expected
