"""Tests the engine under Wine, in a Windows Python that is laid out like that of QGIS's installer.

The real Windows wheels run there. QGIS itself does not, so `on_windows.py` takes its place.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from ...core.common.locations import ROOT
from .workplace import HOME, PLUGINS, install_from_conda, link_plugin, run, say

_FOLDER = HOME / "windows"
_PREFIX = _FOLDER / "wine"
_QGIS = _PREFIX / "drive_c" / "Program Files" / "QGIS 3.44"
_PYTHON = _QGIS / "apps" / "Python311"  # 3.12 calls functions that Wine 8 lacks
_CPP_RUNTIME = ("msvcp140", "msvcp140_1", "msvcp140_2", "concrt140", "vcomp140")
_DLL_OVERRIDES = (
    "mscoree,mshtml=",  # no offers to install .NET and a browser
    "winedbg.exe=d",  # a crash ends the program
    "ucrtbase=n,b",  # NumPy needs complex functions that Wine's own lacks
    f"{','.join(_CPP_RUNTIME)}=n",  # a fresh Windows has no C++ runtime, so Wine's must not help
)
_SITE_CUSTOMIZE = """import os
os.add_dll_directory(os.path.join(os.environ["OSGEO4W_ROOT"], "bin"))
"""
_PATH_VARIABLES = ("PIP_CERT", "PIP_FIND_LINKS", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE")


def test_windows(*arguments: str) -> None:
    if sys.platform != "linux":
        sys.exit("This command needs Linux with Wine. On Windows itself, use: dev.py test")
    _install_wine()
    _make_windows()
    link_plugin()
    script = Path(__file__).with_name("on_windows.py")
    try:
        _wine(_PYTHON / "python.exe", _on_drive_z(script), _on_drive_z(PLUGINS), *arguments)
    finally:
        subprocess.run(["wineserver", "--kill"], env=_variables(), capture_output=True)


def _install_wine() -> None:
    if shutil.which("wine"):
        return
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        sys.exit("This needs Wine 8 or later. On Debian or Ubuntu: apt-get install wine wine64")
    say("Installing Wine from the system's packages.")
    run("apt-get", "update", "-qq", quiet=True)
    run("apt-get", "install", "-y", "-qq", "--no-install-recommends", "wine", "wine64", quiet=True)


def _make_windows() -> None:
    if (_PREFIX / "complete").exists():
        return
    download = _FOLDER / "python"
    install_from_conda(download, "python=3.11", CONDA_SUBDIR="win-64", CONDA_OVERRIDE_WIN="10")
    say(f"Making a Windows in {_PREFIX}, once.")
    shutil.rmtree(_PREFIX, ignore_errors=True)
    _wine("wineboot", "--init")
    _wine("reg", "add", r"HKCU\Software\Wine", "/v", "Version", "/d", "win10", "/f")
    system = _PREFIX / "drive_c" / "windows" / "system32"
    (system / "ucrtbase.dll").unlink()
    shutil.copyfile(download / "ucrtbase.dll", system / "ucrtbase.dll")
    _lay_out_as_qgis_does(download)
    (_PREFIX / "complete").touch()


def _lay_out_as_qgis_does(download: Path) -> None:
    """SQLite and OpenSSL are in QGIS's `bin`, which only `sitecustomize` tells Python about."""
    no_runtime = [f"{name}*.dll" for name in _CPP_RUNTIME]
    # A conda on Linux adds a `lib` and a `bin` in its own manner, beside Windows' `Lib`.
    unwanted = ("Library", "conda-meta", "site-packages", "lib", "bin")
    ignored = shutil.ignore_patterns(*unwanted, *no_runtime)
    shutil.copytree(download, _PYTHON, ignore=ignored)
    (_QGIS / "bin").mkdir()
    for dll in (download / "Library" / "bin").glob("*.dll"):
        if dll.name.startswith(("sqlite3", "libssl", "libcrypto")):
            shutil.copyfile(dll, _QGIS / "bin" / dll.name)
        elif not dll.name.startswith(_CPP_RUNTIME):
            shutil.copyfile(dll, _PYTHON / "DLLs" / dll.name)
    (packages := _PYTHON / "Lib" / "site-packages").mkdir()
    (packages / "sitecustomize.py").write_text(_SITE_CUSTOMIZE)


def _wine(*command: object) -> None:
    """Python cannot use Wine's stand-ins for a terminal or a file, so it gets a pipe."""
    with subprocess.Popen(
        ["wine", *map(str, command)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=_variables(),
        cwd=ROOT,
    ) as child:
        while child.stdout and (output := os.read(child.stdout.fileno(), 2**16)):
            sys.stdout.buffer.write(output.replace(b"\r", b""))
            sys.stdout.flush()
    if child.returncode:
        sys.exit(child.returncode)


def _variables() -> dict[str, str]:
    ours = ("ROAD_ASSET_", "PYTHON")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    for name in _PATH_VARIABLES:
        if variables.get(name, "").startswith("/"):
            variables[name] = _on_drive_z(Path(variables[name]))
    return variables | {
        "WINEPREFIX": str(_PREFIX),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": ";".join(_DLL_OVERRIDES),
        "LC_ALL": "C.UTF-8",  # how Wine spells accented file names
        "KMP_AFFINITY": "disabled",  # PyTorch's OpenMP would ask for something that Wine lacks
        "OSGEO4W_ROOT": _on_drive_z(_QGIS),
        "PIP_COMPILE": "0",  # under Wine, compiling every library takes minutes
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONIOENCODING": "utf-8",
    }


def _on_drive_z(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")
