"""A job's parameters. Layers and outputs arrive as paths."""

from __future__ import annotations

from pathlib import Path
from typing import Any

Values = dict[str, Any]


def optional_path(values: Values, name: str) -> Path | None:
    return Path(values[name]) if values.get(name) else None
