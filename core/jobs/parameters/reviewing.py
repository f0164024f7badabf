"""Of what the dock asks of the engine."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Frames:
    frames: list[dict[str, Any]]  # each with `source`, `video_s` and `rotate_deg`


@dataclass(frozen=True, kw_only=True)
class PlaceMarks:
    inventory: Path
    named: dict[str, Any]
    marks: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class PlaceSplit:
    inventory: Path
    asset_id: int
    det_ids: list[int]
