"""What only a Windows Python can show. `dev.py test-windows` runs these under Wine."""

import ctypes
import os
import shutil
import subprocess
import sys
from ctypes import wintypes
from pathlib import Path

import pytest
from inventories import rows
from road_asset_mapper.bridge import engine, environment, process
from road_asset_mapper.core.common.files import scratch_folder
from road_asset_mapper.core.common.programs import find_exiftool
from road_asset_mapper.core.common.progress import Progress

_SYNCHRONIZE = 0x100000


def loaded_from(dll):
    handle, name = wintypes.HMODULE(ctypes.WinDLL(dll)._handle), ctypes.create_unicode_buffer(999)
    ctypes.windll.kernel32.GetModuleFileNameW(handle, name, len(name))
    return Path(name.value)


def ends_soon(pid):
    kernel = ctypes.WinDLL("kernel32")
    handle = kernel.OpenProcess(_SYNCHRONIZE, False, pid)
    return not handle or kernel.WaitForSingleObject(handle, 10_000) == 0


def test_a_plain_venv_of_this_python_has_the_fault_that_set_up_mends(tmp_path):
    subprocess.run([sys._base_executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    status, errors = process.run([tmp_path / "Scripts" / "python.exe", "-c", "import sqlite3"])
    assert status and "DLL load failed" in errors
    assert process.run([engine.python(), "-I", "-c", "import sqlite3, ssl"]) == (0, "")


def test_the_cpp_runtime_is_the_engines_own_and_qgiss_dlls_stay_out():
    assert loaded_from("msvcp140.dll").parent == engine.python().parent
    qgis_bin = loaded_from("sqlite3.dll").parent
    stray = shutil.copy(qgis_bin / "sqlite3.dll", qgis_bin / "of_qgis.dll")
    try:
        with pytest.raises(FileNotFoundError):
            ctypes.WinDLL("of_qgis.dll")
    finally:
        stray.unlink()


def mapped(output, **inputs):
    with scratch_folder() as scratch:
        engine.run_job("mapping.survey", inputs | {"OUTPUT": output}, scratch)
    return [sign["class"] for sign in rows(output, "signs")]


def test_a_rendered_drive_is_mapped_between_paths_with_spaces_and_accents(rendered, tmp_path):
    folder = shutil.copytree(rendered, tmp_path / "relevé de Gävle")
    inputs = {"FRONT": folder / "front.mp4", "GPS": folder / "drive.gpx"}
    assert len(mapped(folder / "città č.gpkg", FRONT_CAMERA="hfov_deg=90", **inputs)) >= 9


def test_real_photos_give_their_stop_sign(real_data, tmp_path):
    (folder := tmp_path / "Skåne län").mkdir()
    classes = mapped(folder / "vägmärken é.gpkg", FRONT=real_data / "surveys/drives/lund")
    assert classes.count("stop") == 1


def test_cancelling_ends_the_engine(rendered, tmp_path):
    shares = [0.0]
    progress = Progress(lambda event, value: event == "progress" and shares.append(value))
    inputs = {"FRONT": rendered / "front.mp4", "GPS": rendered / "drive.gpx"}
    inputs["OUTPUT"] = tmp_path / "out.gpkg"
    work = {"ROAD_ASSET_MAPPER_WORK": str(tmp_path / "work")}
    with pytest.raises(process.Cancelled):
        engine.run_job("mapping.survey", inputs, tmp_path, progress, lambda: shares[-1] > 0.2, work)
    # The engine held this open, and Windows deletes no open file.
    (tmp_path / "work" / "results.sqlite").unlink()
    assert not inputs["OUTPUT"].exists()


def test_cancelling_ends_what_the_engine_started():
    sleeper = "import os, time; print(os.getpid(), flush=True); time.sleep(99)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {sleeper!r}])"
    lines = []
    with pytest.raises(process.Cancelled):
        process.run([engine.python(), "-c", parent], lines.append, lambda: bool(lines))
    assert ends_soon(int(lines[0]))


def test_the_engine_does_not_outlive_a_killed_qgis():
    sleeper = "import os, time; print(os.getpid(), flush=True); time.sleep(99)"
    script = (
        "from road_asset_mapper.bridge import engine, process;"
        f"process.run([engine.python(), '-c', {sleeper!r}], lambda line: print(line, flush=True))"
    )
    with subprocess.Popen([sys._base_executable, "-c", script], stdout=subprocess.PIPE) as qgis:
        pid = int(qgis.stdout.readline())
        qgis.kill()
    assert ends_soon(pid)


def test_an_engine_whose_python_has_gone_is_made_again(tmp_path, monkeypatch):
    (requirements := tmp_path / "none.txt").touch()
    monkeypatch.setattr(environment, "_requirements", lambda part: requirements)
    monkeypatch.setenv("ROAD_ASSET_MAPPER_HOME", str(tmp_path / "Zoë's engine"))
    unused = shutil.ignore_patterns("test", "tcl", "idlelib", "*.pdb")
    old = shutil.copytree(sys.base_prefix, tmp_path / "old QGIS", ignore=unused)
    chosen = {environment.PYTHON_VARIABLE: str(old / "python.exe")}
    environment.set_up("part", Progress(), variables=chosen)
    assert environment.is_ready("part")
    shutil.rmtree(old)
    assert engine.python().exists() and not environment.is_ready("part")
    environment.set_up("part", Progress())
    assert process.run([engine.python(), "-I", "-c", "import sqlite3"]) == (0, "")


def test_a_scratch_file_that_is_still_open_goes_later():
    with scratch_folder() as scratch:
        held = (scratch / "layer.gpkg").open("wb")
    assert scratch.exists()
    held.close()
    with scratch_folder():
        pass
    assert not scratch.exists()


def test_exiftool_is_found_on_the_path_that_qgiss_launcher_dropped(tmp_path):
    import winreg

    (program := tmp_path / "exiftool(-k).exe").touch()
    assert find_exiftool() is None
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        winreg.SetValueEx(key, "Path", 0, winreg.REG_EXPAND_SZ, os.fspath(tmp_path))
        try:
            assert find_exiftool() == program
        finally:
            winreg.DeleteValue(key, "Path")
