"""A job's parameters. Layers and outputs arrive as paths."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..common.catalogue import Catalogue, open_catalogue

if TYPE_CHECKING:
    from ..survey.recognition.recogniser import Models

Values = dict[str, Any]


def optional_path(values: Values, name: str) -> Path | None:
    return Path(values[name]) if values.get(name) else None


def chosen_catalogue(values: Values) -> Catalogue:
    return open_catalogue(values.get("COUNTRY"), optional_path(values, "CATALOGUE"))


def chosen_models(values: Values) -> Models:
    from ..survey.recognition.recogniser import Models

    signs, markings, types = (
        optional_path(values, f"{n}_MODEL") for n in ("SIGN", "MARKING", "TYPE")
    )
    return Models(signs, markings, types, chosen_catalogue(values))
