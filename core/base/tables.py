"""Tables in memory, and the one place where files become them. Positions are WGS 84."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyogrio import raw
from pyogrio.errors import DataLayerError, DataSourceError

from ..common.errors import UserError
from ..common.schema import INTEGER, REAL, TEXT, TIME, Field, Layout
from ..common.text_tables import as_utf8, column_key, is_missing, to_number
from .geodesy import WGS84, reproject
from .timestamps import TimeError, parse_times

GEOMETRY = "geometry"
_UTC_FLAG = 100  # how GDAL marks a time as UTC


@dataclass
class Table:
    """Columns by name. Missing text is "", and a missing number or time is NaN."""

    layout: Layout
    columns: dict[str, np.ndarray]

    @staticmethod
    def of(layout: Layout, count: int, values: Mapping[str, Any]) -> Table:
        """Each value is a whole column, or one value for all rows."""
        columns = {GEOMETRY: np.full(count, None, object)}
        for field in layout.fields:
            columns[field.name] = (
                np.full(count, "", object) if field.type == TEXT else np.full(count, np.nan)
            )
        for name, value in values.items():
            columns[name][:] = value
        return Table(layout, columns)

    @staticmethod
    def from_rows(layout: Layout, rows: Sequence[Mapping[str, Any]]) -> Table:
        table = Table.of(layout, len(rows), {})
        for index, row in enumerate(rows):
            for name in row.keys() & table.columns.keys():
                if row[name] is not None:
                    table[name][index] = row[name]
        return table

    @staticmethod
    def joined(layout: Layout, tables: Iterable[Table]) -> Table:
        parts = [Table.of(layout, 0, {}), *tables]
        return Table(layout, {n: np.concatenate([t[n] for t in parts]) for n in parts[0].columns})

    def __len__(self) -> int:
        return len(self.columns[GEOMETRY])

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def take(self, rows: np.ndarray | list[int]) -> Table:
        return Table(self.layout, {name: column[rows] for name, column in self.columns.items()})

    def row(self, index: int) -> dict[str, Any]:
        return {name: column[index] for name, column in self.columns.items()}

    def stored_rows(self, crs: str) -> list[dict[str, Any]]:
        """Rows as plain values, in the form in which an inventory takes them."""
        columns: dict[str, list[Any]] = {}
        for field in self.layout.fields:
            store: Any = {TEXT: str, REAL: float, INTEGER: int, TIME: stored_time}[field.type]
            values = self[field.name].tolist()
            columns[field.name] = [None if is_missing(v) else store(v) for v in values]
        if self.layout.geometry:
            columns["geom"] = list(map(to_shape, reproject(self[GEOMETRY], WGS84, crs)))
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    @property
    def lon_lat(self) -> np.ndarray:
        return positions(self[GEOMETRY])

    def has(self, name: str) -> bool:
        """Whether every row has a value there."""
        return not self._missing(name).any()

    def _missing(self, name: str) -> np.ndarray:
        if name == GEOMETRY:
            return ~(np.abs(self.lon_lat) <= (360, 90)).all(axis=1)
        column = self[name]
        return column == "" if column.dtype == object else ~np.isfinite(column)

    def require(self, *names: str) -> None:
        """Refuse a table in which one of these is missing from any row."""
        for name in names:
            if (missing := self._missing(name)).any():
                position = "position (a point with a CRS, or `lon` and `lat` fields)"
                name = position if name == GEOMETRY else f"`{name}`"
                where = "any row" if missing.all() else f"row {missing.argmax() + 1}"
                raise UserError(
                    f"The {self.layout.name} table has no {name} in {where}. "
                    "Fill it in, or check that the right layer was chosen."
                )


def to_shape(geometry: Any) -> list[Any]:
    return list(json.loads(shapely.to_geojson(geometry))["coordinates"])


def stored_time(utc_s: float) -> str | None:
    return None if np.isnan(utc_s) else f"{np.datetime64(round(utc_s * 1000), 'ms')}Z"


def positions(geometries: np.ndarray) -> np.ndarray:
    """One point for each geometry: the centre of its convex hull. NaN where there is none."""
    centres = shapely.centroid(shapely.convex_hull(geometries))
    points, rows = shapely.get_coordinates(centres, return_index=True)
    result = np.full((len(geometries), 2), np.nan)
    result[rows] = points
    return result


def groups(keys: np.ndarray) -> list[np.ndarray]:
    """The row numbers of each distinct key, in order of key."""
    _, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(counts))[:-1]


def read_layer(
    path: Path, layer: str | None = None, where: str | None = None
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """A layer's columns as they are stored, and its geometries."""
    try:
        meta, fids, wkb, values = raw.read(
            path, layer, where=where, datetime_as_string=True, return_fids=True
        )
    except (DataSourceError, DataLayerError) as error:
        wanted = f"a `{layer}` layer" if layer else "a layer"
        raise UserError(f"{path} cannot be read as {wanted}. Check the file. ({error})") from error
    geometries = np.full(len(fids), None, object) if wkb is None else shapely.from_wkb(wkb)
    if meta["crs"]:
        geometries = reproject(geometries, meta["crs"], WGS84)
    return {"fid": fids, **dict(zip(meta["fields"], values, strict=True))}, geometries


def read_table(
    path: Path, layout: Layout, layer: str | None = None, where: str | None = None
) -> Table:
    """Columns are matched whatever their letter case, and converted to the declared types."""
    stored, geometries = _keyed(path, f"{layout.name} table", layer, where)
    values = {
        field.name: converted(stored[field.name], field, f"{layout.name} table")
        for field in layout.fields
        if field.name in stored
    }
    return Table.of(layout, len(geometries), {GEOMETRY: geometries, **values})


def read_user_layer(path: Path, title: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """A layer with any fields, by their keys, whose features must have places on Earth."""
    columns, geometries = _keyed(path, title)
    bounds = shapely.bounds(geometries)
    if len(bounds) and np.isnan(bounds).all():
        raise UserError(
            f"The {title} has no positions. Load it with a geometry, or give it `lon` and `lat` "
            "fields in WGS 84."
        )
    if (np.abs(bounds) > (360, 90, 360, 90)).any():
        raise UserError(
            f"The {title} has no CRS, or a wrong one: its positions are not on Earth. Set the CRS "
            "in the layer's properties."
        )
    return columns, geometries


def _keyed(
    path: Path, title: str, layer: str | None = None, where: str | None = None
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    stored, geometries = read_layer(path, layer, where)
    stored = {column_key(name): column for name, column in stored.items()}
    if shapely.is_missing(geometries).all():
        for names in (("lon", "lat"), ("longitude", "latitude")):
            if all(name in stored for name in names):
                x, y = (np.array(converted(stored[n], Field(n, REAL, ""), title)) for n in names)
                geometries = shapely.points(x, y)
                geometries[np.isnan(x + y)] = None
    return stored, geometries


def as_texts(column: np.ndarray) -> list[str]:
    """Whole numbers lose the ".0" that they get in a column with gaps."""
    texts = ["" if is_missing(v) else str(v).strip() for v in column.tolist()]
    return [text.removesuffix(".0") for text in texts] if column.dtype.kind == "f" else texts


def converted(column: np.ndarray, field: Field, title: str) -> Any:
    if field.type in (INTEGER, REAL) and column.dtype.kind in "iuf":
        return column
    if field.type in (INTEGER, REAL) and column.dtype == object:
        with suppress(ValueError, TypeError):  # numbers with gaps; anything else takes the slow way
            return column.astype(float)
    texts = as_texts(column)
    if field.type == TEXT:
        return texts
    problem = f"in `{field.name}` of the {title}"
    if field.type == TIME:
        try:
            return parse_times(texts)
        except TimeError as error:
            raise UserError(f"Row {error.index + 1} {problem}: {error}.") from error
    numbers = []
    for row, text in enumerate(texts, 1):
        try:
            numbers.append(to_number(text) if text else np.nan)
        except ValueError as error:
            raise UserError(f'Row {row} {problem} is "{text[:40]}". Make it a number.') from error
    return numbers


def write_table(path: Path, table: Table, crs: str = WGS84) -> None:
    """Write one layer of a GeoPackage."""
    layout, values, masks, zones = table.layout, [], [], {}
    for field in layout.fields:
        column = table[field.name]
        missing = column == "" if field.type == TEXT else np.isnan(column)
        if field.type == TEXT:
            column = np.array([as_utf8(str(text)) for text in column], object)
        elif field.type == INTEGER:
            column = np.nan_to_num(column).astype(np.int64)
        elif field.type == TIME:
            column = np.round(np.nan_to_num(column) * 1000).astype("datetime64[ms]")
            zones[field.name] = np.full(len(table), _UTC_FLAG)
        values.append(column)
        masks.append(missing)
    wkb = shapely.to_wkb(reproject(table[GEOMETRY], WGS84, crs)) if layout.geometry else None
    with warnings.catch_warnings(action="ignore"):  # about the tables that we add by SQL
        raw.write(
            path,
            wkb,
            values,
            [field.name for field in layout.fields],
            field_mask=masks,
            layer=layout.name,
            driver="GPKG",
            geometry_type=layout.geometry,
            crs=crs if layout.geometry else None,
            gdal_tz_offsets=zones,
            dataset_options={"VERSION": "1.3"},
        )
