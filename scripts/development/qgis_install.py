"""A QGIS to test with: the installed one, or one from conda-forge."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from .workplace import HOME, WORK, install_from_conda, link_plugin, python_in

_VERSION_VARIABLE, _USUAL_VERSION = "ROAD_ASSET_MAPPER_QGIS", "3.44"
_IS_RECENT_QGIS = "from qgis.core import Qgis; assert Qgis.versionInt() >= 34000"


def set_up_qgis() -> tuple[Path, dict[str, str]]:
    """A Python that has QGIS, and the variables that it and QGIS's programs need."""
    link_plugin()
    variables = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(WORK)}
    variables.setdefault("QT_QPA_PLATFORM", "offscreen")
    version = os.environ.get(_VERSION_VARIABLE, _USUAL_VERSION)
    prefix = HOME / f"qgis-{version}"
    any_will_do = _VERSION_VARIABLE not in os.environ and not (prefix / "complete").exists()
    if any_will_do and (installed := _installed_qgis()):
        return installed, variables
    install_from_conda(prefix, f"qgis={version}", "python>=3.11,<3.13", "pip")
    base = prefix / "Library" if sys.platform == "win32" else prefix
    shared = base / "python" if sys.platform == "win32" else base / "share" / "qgis" / "python"
    return python_in(prefix), {
        **variables,
        "PATH": os.pathsep.join([str(base / "bin"), str(prefix), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join([str(shared), str(shared / "plugins")]),
        "QGIS_PREFIX_PATH": str(base),
        "PROJ_DATA": str(base / "share" / "proj"),
        "GDAL_DATA": str(base / "share" / "gdal"),
    }


def _installed_qgis() -> Path | None:
    if program := shutil.which("qgis_process"):
        for python in (Path(sys.executable), Path(program).with_name("python3")):
            probe = [str(python), "-c", _IS_RECENT_QGIS]
            if python.exists() and subprocess.run(probe, capture_output=True).returncode == 0:
                return python
    return None
