"""Fills in what each record's pictures say. What people have entered is left as it is."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...base.work.keys import key_for
from ...base.work.pool import Outcome, Work
from ...common.catalogue import Catalogue, catalogue_of
from ...common.classes import NUMBER, OTHER, WORD
from ...common.inventory.authorship import entered_fields, is_touched, write_as_survey
from ...common.inventory.file import CLOSE_UP, Inventory, Row
from ...common.inventory.opening import reading, writing
from ...common.progress import Progress
from ...common.schema import BOX, BY_HAND, UNKNOWN_TYPE, UNREAD
from ..recognition.recogniser import Models
from ..storing.cameras import camera_from
from .condition import screen_marking, screen_sign
from .meaning import read_sign
from .painted_text import read_paint
from .plates import is_plate, link_plates
from .views import View

_VIEWS = 3
_KNOWN_BEFORE = {"signs": ("class", "type", "type_score"), "markings": ("class", "type")}
_SCREENING = ("screening", "scr_colour", "scr_clear", "scr_lean")


def describe_inventory(path: Path, models: Models, work: Work, progress: Progress) -> None:
    """Changes the file in place, in one transaction at the end."""
    with reading(path) as inventory:
        results = _look_at_records(inventory, models, work, progress)
    catalogue = models.catalogue
    with writing(path, progress) as inventory:
        earlier_catalogue = catalogue_of(inventory)
        for layer, fid, known, key in results:
            # A record that someone has changed meanwhile is left as it is.
            for record in inventory.rows(layer, fid=fid, **known):
                values = json.loads(work.get(key) or b"{}")
                if layer == "signs":
                    edited = earlier_catalogue if is_touched(inventory, layer, record) else None
                    values = _merged(record, values, catalogue, edited)
                else:
                    entered = entered_fields(inventory, layer, record) & {"type", "legend"}
                    values = {n: v for n, v in values.items() if not (n in entered and record[n])}
                write_as_survey(inventory, layer, record, values)
        link_plates(inventory, catalogue)
        inventory.set_settings({"country": catalogue.country, "catalogue": catalogue.additions})
        counts = dict(inventory.query("SELECT legend_by, count(*) FROM signs GROUP BY 1"))
    progress.info(
        f"Legends: {counts.get('type', 0)} given by the type, {counts.get('ocr', 0)} read, "
        f"{counts.get(UNREAD, 0)} unread."
    )


def _look_at_records(
    inventory: Inventory, models: Models, work: Work, progress: Progress
) -> list[tuple[str, int, Row, str]]:
    """For each record: its layer, its `fid`, what it was taken for, and the key of its result."""
    cameras, models_key = inventory.setting("cameras", {}), models.key
    records = [
        (layer, record)
        for layer, names in _KNOWN_BEFORE.items()
        for record in inventory.standing(layer, ["fid", "asset_id", "det_id", *names])
    ]
    results = []

    def undone() -> Iterator[tuple[str, tuple[Row, list[View]]]]:
        for layer, record in records:
            views = _views(inventory, record, cameras, layer == "signs")
            known = {name: record[name] for name in _KNOWN_BEFORE[layer]}
            key = key_for("describe", models_key, known, list(map(_summary, views)))
            results.append((layer, record["fid"], known, key))
            if not work.has(key):
                yield key, (known | {"layer": layer}, views)

    waiting, size = undone(), work.batch_size(len(records))
    chunks = iter(lambda: list(islice(waiting, size)), [])
    batches = (([key for key, _ in c], ([each for _, each in c], models)) for c in chunks)
    work.compute(_describe, batches, max(len(records), 1), progress)
    return results


def _summary(view: View) -> list[object]:
    digest = hashlib.sha256(view.jpeg).hexdigest()
    return [digest, view.outline.tolist(), view.free_below, round(view.upright_deg, 1)]


def _describe(records: list[tuple[Row, list[View]]], models: Models) -> Outcome:
    classifier = models.load().signs.types
    described = (
        read_sign(known, views, classifier, models.catalogue) | screen_sign(views, known["class"])
        if known["layer"] == "signs"
        else screen_marking(views) | _painted_text(known, views)
        for known, views in records
    )
    return Outcome([json.dumps(values).encode() for values in described])


def _painted_text(known: Row, views: list[View]) -> Row:
    if known["class"] == OTHER and known["type"] in (None, WORD, NUMBER):
        return read_paint(views, known["type"] or WORD)
    return {}


def _views(inventory: Inventory, record: Row, cameras: dict[str, Any], is_sign: bool) -> list[View]:
    """The close-ups from the record's own best view on. A later drive may show another sign."""
    close_ups = [p for p in inventory.pictures(record["asset_id"]) if p.role == CLOSE_UP]
    first = next((i for i, p in enumerate(close_ups) if p.det_id == record["det_id"]), 0)
    views = []
    for picture in (close_ups[first:] + close_ups[:first])[:_VIEWS]:
        outline = shapely.get_coordinates(shapely.from_wkt(picture.outline))
        seen = inventory.rows("detections", det_id=picture.det_id) if is_sign else []
        frames = inventory.rows("frames", frame_id=seen[0]["frame_id"]) if seen else []
        if not frames:
            views.append(View(picture.jpeg, outline))
            continue
        x0, y0, x1, y1 = (seen[0][name] for name in BOX)
        gaps = [
            (other["y_min"] - y1) / (y1 - y0)
            for other in inventory.rows("detections", frame_id=seen[0]["frame_id"])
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
