"""Copies of an inventory for people outside the survey team."""

from __future__ import annotations

import csv
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio import raw

from ...base.tables import as_texts, positions, read_layer
from ...common.inventory.file import FRAME
from ...common.inventory.opening import compact, copy_inventory, reading, writing
from ...common.progress import Progress
from ...common.schema import LAYOUTS

LAYERS = ("signs", "supports", "markings", "lines", "unlocated")
_LONGEST_TEXT_BYTES = 254
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_OWN_BOOKKEEPING = ("fid", "as_mapped", "outline", "rotate_deg", "thumb")


def copy_for_others(inventory: Path, target: Path, whole_frames: bool) -> None:
    copy_inventory(inventory, target)
    with writing(target, is_draft=True) as copy:
        if not whole_frames:
            copy.delete("pictures", role=FRAME)
    if not whole_frames:
        compact(target)  # or the deleted pictures would still be in the file


def write_plain_copies(inventory: Path, folder: Path, progress: Progress) -> None:
    """CSV and Shapefile, with users' own fields. `fields.csv` says what became of each field.

    `inventory` is a copy of ours: GDAL reads it, and takes some names for paths into archives.
    """
    notes = [["layer", "field", "in_shapefile", "meaning", "note"]]
    for layer in LAYERS:
        columns, geometries = read_layer(inventory, layer)
        kept = np.isin(columns["fid"], _handed_over(inventory, layer))
        if not kept.all():
            progress.info(f"{(~kept).sum()} rejected or gone {layer} are in the GeoPackage only.")
        meanings = {field.name: field.meaning for field in LAYOUTS[layer].fields}
        for name in list(columns):
            binary = any(isinstance(value, bytes) for value in columns[name])
            if binary:
                progress.warn(f"`{name}` of {layer} holds files, and is in the GeoPackage only.")
            if binary or name in _OWN_BOOKKEEPING:
                notes.append([layer, name, "", meanings.get(name, ""), "In the GeoPackage only"])
                del columns[name]
        columns = {name: column[kept] for name, column in columns.items()}
        lon, lat = positions(geometries[kept]).round(8).T
        places = {"lon": lon, "lat": lat}
        if layer in ("markings", "lines"):
            places["wkt"] = shapely.to_wkt(geometries[kept], rounding_precision=8)
        named = columns | {_unused(n, list(columns), 20): c for n, c in places.items()}
        rows = zip(*map(_cells, named.values()), strict=True)
        _write_csv(folder / f"{layer}.csv", [_cells(np.array(list(named), object)), *rows])
        changes = _write_shapefile(inventory, layer, columns, kept, folder / f"{layer}.shp")
        for name, (short, note) in changes.items():
            notes.append([layer, name, short, meanings.get(name, ""), note])
            if note:
                progress.warn(f"In {layer}.shp, `{name}`: {note}.")
    _write_csv(folder / "fields.csv", [_cells(np.array(row, object)) for row in notes])


def _handed_over(path: Path, layer: str) -> list[int]:
    with reading(path) as inventory:
        if layer == "supports":
            return [row["fid"] for row in inventory.stream(layer, names=["fid"])]
        return [row["fid"] for row in inventory.standing(layer, ["fid"])]


def _write_csv(path: Path, rows: Sequence[Sequence[str]]) -> None:
    with path.open("w", newline="", encoding="utf-8-sig") as file:  # Excel needs the mark
        csv.writer(file).writerows(rows)


def _cells(column: np.ndarray) -> list[str]:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if column.dtype != object:
        return as_texts(column)
    texts = ["" if value is None else str(value) for value in column]
    return [f"'{t}" if t.lstrip(" ").startswith(_FORMULA_STARTS) else t for t in texts]


def _write_shapefile(
    inventory: Path, layer: str, columns: dict[str, np.ndarray], kept: np.ndarray, path: Path
) -> dict[str, tuple[str, str]]:
    """Returns each field's name there, and what else had to change."""
    info = pyogrio.read_info(inventory, layer)
    types = dict(zip(info["fields"], info["dtypes"], strict=True))
    changes: dict[str, tuple[str, str]] = {}
    values, masks = [], []
    for name, column in columns.items():
        taken = [short for short, _ in changes.values()]
        short = _unused(name, taken + [other for other in columns if other != name], 10)
        notes = [f"renamed to {short}"] if short != name else []
        masks.append(np.isnan(column) if column.dtype.kind == "f" else None)
        if column.dtype == object:
            whole, column = column, np.array([v and _cut(v) for v in column], object)
            if cut := int((whole != column).sum()):
                notes.append(f"{cut} long texts are cut; {layer}.csv has them whole")
        elif "int" in types[name]:
            column = np.nan_to_num(column).astype(np.int64)
        values.append(column)
        changes[name] = short, " and ".join(notes)
    with warnings.catch_warnings(action="ignore"):
        raw.write(
            path,
            raw.read(inventory, layer, columns=[])[2][kept],
            values,
            [short for short, _ in changes.values()],
            field_mask=masks,
            geometry_type=info["geometry_type"],
            crs=info["crs"],
            encoding="UTF-8",
        )
    return changes


def _cut(text: str, length: int = _LONGEST_TEXT_BYTES) -> str:
    return str(text).encode()[:length].decode(errors="ignore")


def _unused(name: str, taken: list[str], length: int) -> str:
    lowered = {other.lower() for other in taken}
    suffixes = ("", *(f"_{number}" for number in range(1, len(taken) + 2)))
    names = (_cut(name.replace(" ", "_"), length - len(suffix)) + suffix for suffix in suffixes)
    return next(short for short in names if short.lower() not in lowered)
