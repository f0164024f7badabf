"""An inventory's layers as the tables that the engine computes with."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import shapely

from ..common.errors import UserError
from ..common.inventory.file import Inventory, Row
from ..common.inventory.structure import GEOM
from ..common.schema import THUMB, Layout
from .geodesy import WGS84, reproject
from .tables import GEOMETRY, Table, converted


def table_of(
    inventory: Inventory, layout: Layout, condition: str = "1", values: Sequence[object] = ()
) -> Table:
    return _as_table(
        inventory, layout, inventory.stream(layout.name, condition, values, _names(layout))
    )


def narrowed(layout: Layout, names: Collection[str]) -> Layout:
    """For reading only these fields of a large layer. It keeps a geometry only if that is named."""
    fields = tuple(field for field in layout.fields if field.name in names)
    return replace(layout, fields=fields, geometry=layout.geometry if GEOMETRY in names else None)


def standing_table(inventory: Inventory, layout: Layout) -> Table:
    """What every product is made from."""
    return _as_table(inventory, layout, inventory.standing(layout.name, _names(layout)))


def geometries_of(inventory: Inventory, layer: str, wkb: Sequence[bytes | None]) -> np.ndarray:
    """In WGS 84."""
    try:
        geometries = shapely.from_wkb(np.array(wkb, object))
    except (shapely.errors.ShapelyError, NotImplementedError) as error:
        raise UserError(
            f"A geometry in `{layer}` of {inventory.path} cannot be read ({error}). Draw it again, "
            "with straight edges."
        ) from error
    return reproject(geometries, inventory.crs(layer), WGS84)


def wkb_for(inventory: Inventory, layer: str, geometries: Sequence[object]) -> list[bytes | None]:
    """Geometries in WGS 84, as that layer stores them."""
    own = reproject(np.array(geometries, object), WGS84, inventory.crs(layer))
    return list(shapely.to_wkb(own, flavor="iso"))


def _names(layout: Layout) -> list[str]:
    names = [name for name in layout.names if name != THUMB]  # large, and only for showing
    return [*names, GEOM] if layout.geometry else names


def _as_table(inventory: Inventory, layout: Layout, rows: Iterable[Row]) -> Table:
    names = _names(layout)
    cells = np.array([tuple(row.values()) for row in rows], object).reshape(-1, len(names))
    columns = dict(zip(names, cells.T, strict=True))
    title = f"layer `{layout.name}` of {inventory.path}"
    values = {
        f.name: converted(columns[f.name], f, title) for f in layout.fields if f.name in columns
    }
    if layout.geometry:
        values[GEOMETRY] = geometries_of(inventory, layout.name, columns[GEOM].tolist())
    return Table.of(layout, len(cells), values)
