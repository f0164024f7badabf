"""Gives each asset its place on the agency's own road layer."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...base.roads import Roads
from ...base.tables import Table, converted, positions, read_user_layer
from ...common.progress import Progress
from ...common.schema import ON_ROAD, REAL, Field
from ...common.text_tables import column_key


def place_on_roads(
    assets: Path, roads: Roads, start_field: str, within_m: float, progress: Progress
) -> Table:
    """A row for each row of `assets`. `start_field` holds the chainage at each line's start."""
    columns, geometries = read_user_layer(assets, "asset layer")
    axes = (
        columns[n] for n in ("facing", "heading") if n in columns and columns[n].dtype != object
    )
    axis_deg = next(axes, np.full(len(geometries), np.nan))
    place = roads.place(positions(geometries), axis_deg, within_m)
    near, starts_m = place.roads >= 0, np.zeros(len(roads.names))
    if start_field:
        column = roads.column(column_key(start_field), "road layer")
        starts_m = np.array(converted(column, Field(start_field, REAL, ""), "road layer"), float)
    if not near.all():
        progress.warn(f"{(~near).sum()} assets have no road within {within_m:g} m.")
    values = {
        "road_id": np.where(near, np.array(roads.names, object)[place.roads], ""),
        "chainage_m": (starts_m[place.roads] + place.along_m).round(2),
        "road_side": np.where(near, np.where(place.right_m < 0, "left", "right"), ""),
        "offset_m": np.abs(place.right_m).round(2),
    }
    return Table.of(ON_ROAD, len(geometries), values)
