"""Builds the plugin's zip, and scans it as QGIS's plugin repository does."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from ...bridge import engine
from ...core.common.files import scratch_folder
from ...core.common.locations import ROOT
from .workplace import NAME, run

_LARGEST_BYTES = 25_000_000
_FILES = (
    "*.py",
    "metadata.txt",
    "pyproject.toml",  # so that pip can install the plugin's folder on a cluster's workers
    "LICENSE",
    "README.md",
    "CHANGELOG.md",
    "models/*/*.onnx",
    "models/*/*.md",
    "docs/*.*",
)
_FOLDERS = ("bridge", "core", "processing_provider", "requirements", "resources", "ui")


def write_zip(target: Path) -> None:
    patterns = (*_FILES, *(f"{folder}/**/*.*" for folder in _FOLDERS))
    files = sorted(f for p in patterns for f in ROOT.glob(p) if "__pycache__" not in f.parts)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, f"{NAME}/{file.relative_to(ROOT).as_posix()}")


def scan_zip() -> None:
    """On upload, any finding blocks the version."""
    with scratch_folder() as scratch:
        write_zip(archive := scratch / "plugin.zip")
        if archive.stat().st_size > _LARGEST_BYTES:
            sys.exit(f"The plugin's zip has {archive.stat().st_size} bytes, which is too many.")
        shutil.unpack_archive(archive, scratch)
        run(engine.python(), "-m", "bandit", "--quiet", "--recursive", NAME, cwd=scratch)
        scan = [str(engine.python()), "-m", "detect_secrets", "scan", "--all-files", NAME]
        if found := json.loads(subprocess.check_output(scan, cwd=scratch))["results"]:
            sys.exit(f"detect-secrets objects to {', '.join(found)}.")
