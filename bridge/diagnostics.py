"""What someone who helps needs to know about this installation. Standard library only."""

from __future__ import annotations

import platform
import shutil
import sys

from ..core.locations import cache_folder, plugin_version
from . import environment
from .process import run

_PROBE = (
    "import sys; sys.modules['openvino.tools.ovc'] = None; import av, cv2, openvino, pyogrio;"
    "core = openvino.Core(); print('Python', sys.version.split()[0]);"
    "print(core.get_property('CPU', 'FULL_DEVICE_NAME'),"
    "*core.get_property('CPU', 'OPTIMIZATION_CAPABILITIES'))"
)


def diagnostics(further: dict[str, object]) -> str:
    """Holds no password, and nothing from any survey."""
    existing = next(
        folder for folder in (cache_folder(), *cache_folder().parents) if folder.exists()
    )
    facts = {
        "Road Asset Mapper": plugin_version(),
        "System": platform.platform(),
        "Python in QGIS": f"{sys.version.split()[0]} in {sys.base_prefix}",
        **further,
        "Engine folder": environment.folder(),
        "Free there": f"{shutil.disk_usage(existing).free / 1e9:.1f} GB",
        "Engine set up": environment.is_ready(environment.ENGINE),
        "Training tools set up": environment.is_ready(environment.TRAIN),
        "ExifTool": shutil.which("exiftool") or "not on the PATH",
    }
    lines = [f"{name}: {value}" for name, value in facts.items()]
    for arguments in (("-c", _PROBE), ("-m", "pip", "list", "--format=freeze")):
        if environment.python().exists():
            status, errors = run([environment.python(), "-I", *arguments], lines.append)
            lines += errors.strip().splitlines()[-4:] if status else []
    return "\n".join(lines)
