"""What someone who helps needs to know about this installation. Standard library only."""

from __future__ import annotations

import platform
import shutil
import sys

from ..core.common.crash_logs import crash_logs
from ..core.common.errors import UserError
from ..core.common.locations import cache_folder, plugin_version
from ..core.common.programs import find_exiftool
from . import engine, environment
from .process import run

_LISTED_LOGS = 3
_PROBE = (
    "import sys; sys.modules['openvino.tools.ovc'] = None; import av, cv2, openvino, pyogrio;"
    "core = openvino.Core(); print('Python', sys.version.split()[0]);"
    "print(core.get_property('CPU', 'FULL_DEVICE_NAME'),"
    "*core.get_property('CPU', 'OPTIMIZATION_CAPABILITIES'))"
)


def diagnostics(further: dict[str, object], chosen_exiftool: str = "") -> str:
    """Holds no password, and nothing from any survey."""
    existing = next(
        folder for folder in (cache_folder(), *cache_folder().parents) if folder.exists()
    )
    facts = {
        "Road Asset Mapper": plugin_version(),
        "System": platform.platform(),
        "Python in QGIS": f"{sys.version.split()[0]} in {sys.base_prefix}",
        **further,
        "Engine folder": engine.folder(),
        "Free there": f"{shutil.disk_usage(existing).free / 1e9:.1f} GB",
        "Engine set up": environment.is_ready(environment.ENGINE),
        "Training tools set up": environment.is_ready(environment.TRAIN),
        "ExifTool": chosen_exiftool or _exiftool(),
        "Crash logs": "; ".join(map(str, crash_logs()[:_LISTED_LOGS])) or "none",
    }
    lines = [f"{name}: {value}" for name, value in facts.items()]
    if engine.python().exists():
        lines += _output_of("-c", _PROBE) + _output_of("-m", "pip", "list", "--format=freeze")
    return "\n".join(lines)


def _exiftool() -> str:
    try:
        return str(find_exiftool() or "not found")
    except UserError as error:
        return str(error)


def _output_of(*arguments: str) -> list[str]:
    lines: list[str] = []
    try:
        status, errors = run([engine.python(), "-I", *arguments], lines.append)
    except UserError as error:
        return [str(error)]
    return lines + errors.strip().splitlines()[-4:] if status else lines
