"""Any vector layer as the points that an audit compares."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...base.tables import as_texts, positions, read_user_layer
from ...common.classes import MARKING, SIGN, class_for
from ...common.errors import UserError
from ...common.progress import Progress
from ...common.schema import UNKNOWN_TYPE, is_standing
from ...common.text_tables import column_key, to_number

_COMPASS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw".split()
_BEARINGS = {name: 22.5 * index for index, name in enumerate(_COMPASS)}
_BEARINGS |= {"north": 0, "east": 90, "south": 180, "west": 270}


@dataclass(frozen=True)
class Points:
    rows: np.ndarray  # in the user's layer, from 1
    lon_lat: np.ndarray
    facing_deg: np.ndarray
    texts: dict[str, np.ndarray]  # class, type, legend and asset_id; "" where missing
    groups: dict[str, np.ndarray]  # further fields to break the figures down by

    def __len__(self) -> int:
        return len(self.rows)


class Fields(NamedTuple):
    """What a layer calls these, where it does not use our names."""

    asset_class: str = ""
    sign_type: str = ""
    legend: str = ""
    facing: str = ""


def read_points(
    path: Path,
    title: str,
    chosen: Fields,
    group_fields: Sequence[str],
    progress: Progress,
) -> Points:
    columns, geometries = read_user_layer(path, title)

    def texts(name: str, required: bool) -> np.ndarray:
        if column_key(name) in columns:
            return np.array(as_texts(columns[column_key(name)]), object)
        if required:
            raise UserError(f"The {title} has no field `{name}`. Choose one of its fields.")
        return np.full(len(geometries), "", object)

    def role(name: str, chosen_name: str) -> np.ndarray:
        return texts(chosen_name or name, chosen_name not in ("", name))

    lon_lat = positions(geometries)
    states = zip(texts("review", False), texts("status", False), strict=True)
    rejected = np.array([not is_standing(a.lower(), b.lower()) for a, b in states], bool)
    placeless = np.isnan(lon_lat[:, 0]) & ~rejected
    if rejected.any():
        progress.info(f"{rejected.sum()} rejected or gone records of the {title} are left out.")
    if placeless.any():
        progress.warn(f"{placeless.sum()} rows of the {title} have no position, and are left out.")
    kept = ~rejected & ~placeless
    named = {
        "class": _each(_class_key, role("class", chosen.asset_class)),
        "type": _each(_type_key, role("type", chosen.sign_type)),
        "legend": _each(_legend_key, role("legend", chosen.legend)),
        "asset_id": texts("asset_id", False),
    }
    named |= {name: texts(name, False) for name in ("rule", "screening")}
    return Points(
        np.flatnonzero(kept) + 1,
        lon_lat[kept],
        _bearings(role("facing", chosen.facing), title)[kept],
        {name: column[kept] for name, column in named.items()},
        {name: texts(name, True)[kept] for name in group_fields},
    )


def _each(convert: Callable[[str], str], texts: np.ndarray) -> np.ndarray:
    known = {text: convert(text) for text in set(texts)}
    return np.array([known[text] for text in texts], object)


def _class_key(text: str) -> str:
    return class_for(text, SIGN) or class_for(text, MARKING) or column_key(text)


def _type_key(text: str) -> str:
    """Without the variant that Mapillary's own exports add."""
    head, _, variant = text.lower().rpartition("--g")
    name = head if variant.isdigit() else text.lower()
    return "" if name == UNKNOWN_TYPE else name


def _legend_key(text: str) -> str:
    """The same for "3,5 t", "3.5t" and "3.50"."""
    squeezed = "".join(text.casefold().split())
    for unit in ("km/h", "mph", "m", "t", ""):
        try:
            return f"{to_number(squeezed.removesuffix(unit)):g}"
        except ValueError:
            continue
    return squeezed


def _bearings(texts: np.ndarray, title: str) -> np.ndarray:
    known = {"": np.nan}
    for row, text in enumerate(texts, 1):
        if text not in known:
            word = text.lower().rstrip("° ")
            try:
                known[text] = _BEARINGS[word] if word in _BEARINGS else to_number(word)
                if not -360 <= known[text] <= 720:
                    raise ValueError
            except ValueError as error:
                raise UserError(
                    f'The facing in row {row} of the {title} is "{text[:40]}". Give degrees '
                    "clockwise from north or a compass point such as NE, or leave it empty."
                ) from error
    return np.array([known[text] for text in texts], float) % 360
