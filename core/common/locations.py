"""Where the plugin's own files are."""

from __future__ import annotations

import configparser
import os
from pathlib import Path

WORK_VARIABLE = "ROAD_ASSET_MAPPER_WORK"
ROOT = Path(__file__).resolve().parents[2]
RESOURCES = ROOT / "resources"
SIGN_MODEL = ROOT / "models" / "signs" / "signs.onnx"
CROP_MODEL = ROOT / "models" / "sign_crops" / "sign_crops.onnx"
MARKING_CROP_MODEL = ROOT / "models" / "marking_crops" / "marking_crops.onnx"
MARKING_MODEL = ROOT / "models" / "markings" / "markings.onnx"
HORIZON_MODEL = ROOT / "models" / "horizon" / "horizon.onnx"


def cache_folder() -> Path:
    """Holds the engine's environment and whatever else can be made again."""
    if chosen := os.environ.get("ROAD_ASSET_MAPPER_HOME"):
        return Path(chosen)
    base = os.environ.get("LOCALAPPDATA") or os.environ.get("XDG_CACHE_HOME")
    return Path(base or Path.home() / ".cache") / "road-asset-mapper"


def work_folder() -> Path:
    """Holds the results of earlier runs, so that none is computed twice."""
    return Path(os.environ.get(WORK_VARIABLE) or cache_folder() / "work")


def core_count() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    cores = len(allowed(0)) if allowed else os.cpu_count() or 1
    # Beyond this, Python's own lock is the limit, and each further thread only takes memory.
    return int(os.environ.get("ROAD_ASSET_MAPPER_THREADS") or min(cores, 8))


def plugin_version() -> str:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]
