"""Fills in what each record's pictures say. What people have entered is left as it is."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..catalogue import Catalogue, catalogue_of
from ..inventory import store
from ..inventory.cameras import camera_from
from ..inventory.editing import Row, allow_edits, find_rows, set_fields
from ..inventory.replacing import seal, touched_records
from ..progress import Progress
from ..recognition.recogniser import Models
from ..schema import BOX, BY_HAND, REJECTED, UNKNOWN_TYPE, UNREAD
from ..work.keys import key_for
from ..work.pool import Outcome, Work
from .condition import screen_marking, screen_sign
from .meaning import read_sign
from .plates import is_plate, link_plates
from .views import View

_VIEWS = 3
_SCREENING = ("screening", "scr_colour", "scr_clear", "scr_lean")


def describe_inventory(path: Path, models: Models, work: Work, progress: Progress) -> None:
    """Changes the file in place."""
    settings, touched = (
        store.read_settings(path, "cameras", "country", "catalogue"),
        touched_records(path),
    )
    catalogue, keys, models_key = models.catalogue, {}, models.key
    with store.connect(path, writing=True) as database:
        allow_edits(database)
        total = sum(store.standing(path, layer) for layer in ("signs", "markings"))

        def undone() -> Iterator[tuple[str, tuple[Row, list[View]]]]:
            for layer, record in _records(database):
                views = _views(database, record["asset_id"], settings["cameras"], layer == "signs")
                known = {name: record.get(name) for name in ("class", "type", "type_score")}
                known["layer"] = layer
                seen = [
                    (
                        hashlib.sha256(v.jpeg).hexdigest(),
                        v.outline.tolist(),
                        v.free_below,
                        round(v.upright_deg, 1),
                    )
                    for v in views
                ]
                keys[layer, record["fid"]] = key = key_for("describe", models_key, known, seen)
                if not work.has(key):
                    yield key, (known, views)

        waiting, size = undone(), work.batch_size(total)
        chunks = iter(lambda: list(islice(waiting, size)), [])
        batches = (([key for key, _ in c], ([each for _, each in c], models)) for c in chunks)
        work.compute(_describe, batches, max(total, 1), progress)
        for (layer, fid), key in keys.items():
            record, values = (
                find_rows(database, layer, "fid", fid)[0],
                json.loads(work.get(key) or b"{}"),
            )
            if layer == "signs":
                edited = catalogue_of(settings) if (layer, fid) in touched else None
                values = _merged(record, values, catalogue, edited)
            set_fields(
                database, layer, "fid", fid, {n: v if v == v else None for n, v in values.items()}
            )
        link_plates(database, catalogue, {fid for layer, fid in touched if layer == "signs"})
        counts = dict(database.execute("SELECT legend_by, count(*) FROM signs GROUP BY 1"))
    store.add_settings(path, {"country": catalogue.country, "catalogue": list(catalogue.additions)})
    seal(path, touched)
    progress.info(
        f"Legends: {counts.get('type', 0)} given by the type, {counts.get('ocr', 0)} read, "
        f"{counts.get(UNREAD, 0)} unread."
    )


def _describe(records: list[tuple[Row, list[View]]], models: Models) -> Outcome:
    classifier = models.load().signs.types
    described = (
        read_sign(known, views, classifier, models.catalogue) | screen_sign(views, known["class"])
        if known["layer"] == "signs"
        else screen_marking(views)
        for known, views in records
    )
    return Outcome([json.dumps(values).encode() for values in described])


def _records(database: sqlite3.Connection) -> Iterator[tuple[str, Row]]:
    for layer in ("signs", "markings"):
        query = f"SELECT fid FROM {layer} WHERE review IS NOT ?"  # nosec B608
        for (fid,) in database.execute(query, (REJECTED,)).fetchall():
            yield layer, find_rows(database, layer, "fid", fid)[0]


def _views(
    database: sqlite3.Connection, asset_id: int, cameras: dict[str, Any], is_sign: bool
) -> list[View]:
    """The best close-ups; after an update, those of the latest survey."""
    pictures = store.pictures_of(database, asset_id)
    latest = [p.det_id for p in pictures if p.role == store.FRAME][-1:]
    close_ups = [p for p in pictures if p.role == store.CLOSE_UP]
    first = next((i for i, p in enumerate(close_ups) if p.det_id in latest), 0)
    views = []
    for picture in (close_ups[first:] + close_ups[:first])[:_VIEWS]:
        outline = shapely.get_coordinates(shapely.from_wkt(picture.outline))
        seen = find_rows(database, "detections", "det_id", picture.det_id) if is_sign else []
        frames = find_rows(database, "frames", "frame_id", seen[0]["frame_id"]) if seen else []
        if not frames:
            views.append(View(picture.jpeg, outline))
            continue
        x0, y0, x1, y1 = (seen[0][name] for name in BOX)
        gaps = [
            (other["y_min"] - y1) / (y1 - y0)
            for other in find_rows(database, "detections", "frame_id", seen[0]["frame_id"])
            if other["kind"] == "sign"
            and other["y_min"] > (y0 + y1) / 2
            and other["x_min"] < x1
            and other["x_max"] > x0
            and not is_plate(other)
        ]
        camera, centre = (
            camera_from(cameras[str(frames[0]["drive"])]),
            np.array([x0 + x1, y0 + y1]) / 2,
        )
        lower = camera.lens.pixels((camera.directions(centre) - (0, 0, 0.02)) @ camera.rotation)
        upright_deg = float(np.degrees(np.arctan2(*(lower - centre))))
        views.append(View(picture.jpeg, outline, min(gaps, default=np.inf), upright_deg))
    return views


def _merged(record: Row, found: Row, catalogue: Catalogue, edited_under: Catalogue | None) -> Row:
    """`edited_under` is the earlier catalogue, for a record that someone has touched."""
    if edited_under:
        if record["type"] not in (None, UNKNOWN_TYPE) and found.get("type"):
            found = {name: found[name] for name in (*_SCREENING, "plate") if name in found}
        if record["legend"] or record["legend_by"] == BY_HAND:
            found = {name: v for name, v in found.items() if not name.startswith("legend")}
        found = found | ({"plate": record["plate"]} if record["plate"] else {})
    meaning = catalogue.meaning(record | found)
    if edited_under and record["code"] not in (None, edited_under.meaning(record)["code"]):
        meaning["code"] = record["code"]
    return found | meaning
