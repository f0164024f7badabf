"""Turns found assets into the rows of the inventory's tables."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ...base.geodesy import Plane, right_and_ahead, turn_deg
from ...base.tables import GEOMETRY, Table, groups, positions
from ...common.catalogue import Catalogue, is_sure_of
from ...common.classes import LINE, MARKING, SAME_POST_M, SIGN
from ...common.inventory.authorship import AsMapped, line_look
from ...common.schema import BOX, LINES, MARKINGS, SIGNS, SUPPORTS, UNKNOWN_TYPE, UNLOCATED, Review
from ..camera.mount import Camera, Mount
from ..recognition.boxes import corners
from .found import Found, vote
from .passes import error_radius_m
from .rig import Correction

_SAY_IF_UNKNOWN = 0.3  # of a view that cannot tell the type, against one that is sure of it
BEST_VIEWS = 3  # whose mean score speaks for an asset
_POST_REACH_M = 4.0
# A fit is far less sure along the line of sight than across it. In sigmas of the two fits:
_POST_ACROSS_SIGMAS, _POST_ALONG_SIGMAS = 0.4, 2.0
_STACKED_SHARE = 0.3  # of the smaller panel's height, by which their centres must differ
_OTHER_WAY_DEG = 60  # panels that face further apart may hang at one height


@dataclass(frozen=True)
class Assets:
    signs: Table
    supports: Table
    markings: Table
    lines: Table
    unlocated: Table
    detections: Table  # with the asset that each became part of
    # By `drive`: the camera as the sightings corrected it, and that correction.
    cameras: dict[float, tuple[Camera, Correction]] = field(default_factory=dict)

    @property
    def records(self) -> tuple[Table, ...]:
        return self.signs, self.markings, self.lines, self.unlocated


def type_and_legend(item: Found, detections: Table) -> dict[str, Any]:
    """A vote of the views, in which the clearest count most."""
    agreeing = detections["class"][item.rows] == item.asset_class
    rows, weights = item.rows[agreeing], item.weights[agreeing] ** 2
    types, chances = detections["type"][rows], np.nan_to_num(detections["type_score"][rows], nan=1)
    # A view that cannot tell the type says less than one that can.
    votes = weights * np.where(types == UNKNOWN_TYPE, _SAY_IF_UNKNOWN, chances)
    sign_type = vote(types, votes)
    same, type_score = types == sign_type, np.nan
    if sign_type != UNKNOWN_TYPE and np.isfinite(detections["type_score"][rows][same]).any():
        # The mean chance, in which a view that names another type counts as none.
        say = weights * np.where(types == UNKNOWN_TYPE, _SAY_IF_UNKNOWN, 1)
        type_score = round(votes[same].sum() / say.sum(), 3)
        if not is_sure_of(sign_type, type_score):
            return {"type": UNKNOWN_TYPE, "legend": ""}
    legend = vote(np.where(same, detections["legend"][rows], ""), weights)
    read = {"legend": legend, "legend_by": "type" if legend else ""}
    return {"type": sign_type, "type_score": type_score} | read


def to_tables(
    items: list[Found],
    frames: Table,
    frame_rows: np.ndarray,
    detections: Table,
    plane: Plane,
    catalogue: Catalogue,
) -> Assets:
    xy_m = np.array([item.xy_m for item in items]).reshape(-1, 2)
    lon_lat, north_deg = plane.to_degrees(xy_m), plane.north_deg(xy_m)
    boxes = np.stack([detections[name] for name in BOX], -1)
    records: dict[str, list[dict[str, Any]]] = {SIGN: [], MARKING: [], LINE: [], "": []}
    for index, item in enumerate(items):
        best, frame = item.rows[0], frame_rows[item.rows[0]]
        detections["asset_id"][item.rows] = index + 1
        bearing = round(item.bearing_deg + north_deg[index]) % 360
        named, shape = type_and_legend(item, detections), _shape(item, lon_lat[index], plane)
        place = positions(np.array([shape[GEOMETRY]]))[0] if item.kind == LINE else lon_lat[index]
        look = line_look(item.values) if item.kind == LINE else named["type"]
        records["" if item.reason else item.kind].append(
            item.values
            | named
            | shape
            | {name: frames[name][frame] for name in ("frame_id", "source", "video_s", "utc")}
            | {
                "asset_id": index + 1,
                "kind": item.kind,
                "class": item.asset_class,
                "score": round(np.sort(detections["score"][item.rows])[-BEST_VIEWS:].mean(), 3),
                "reason": item.reason,
                "facing": bearing,
                "heading": bearing,
                "error_m": round(error_radius_m(item), 2),
                "views": len(item.rows),
                "passes": item.passes,
                "review": Review.UNREVIEWED,
                "as_mapped": str(AsMapped(item.asset_class, look, *place)),
                "det_id": detections["det_id"][best],
                "rotate_deg": Mount.from_text(detections["mount"][best]).rotate_deg or 0,
                "outline": detections["outline"][best]
                or shapely.to_wkt(shapely.Polygon(corners(boxes[best])), rounding_precision=1),
            }
        )
    signs = Table.from_rows(SIGNS, [sign | catalogue.meaning(sign) for sign in records[SIGN]])
    placed_signs = [item for item in items if item.kind == SIGN and not item.reason]
    supports = _supports(signs, placed_signs, plane)
    return Assets(
        signs,
        supports,
        Table.from_rows(MARKINGS, records[MARKING]),
        Table.from_rows(LINES, records[LINE]),
        Table.from_rows(UNLOCATED, records[""]),
        detections,
    )


def _shape(item: Found, lon_lat: np.ndarray, plane: Plane) -> dict[str, Any]:
    if item.ring_m is None or item.reason:
        return {GEOMETRY: shapely.Point(lon_lat)}
    if item.kind == MARKING:
        return {GEOMETRY: plane.polygon(item.course_m)}
    length_m = shapely.linestrings(item.course_m).length
    return {GEOMETRY: plane.line(item.course_m), "length_m": round(length_m, 1)}


def _supports(signs: Table, items: list[Found], plane: Plane) -> Table:
    """Panels share a post when they stand on one spot: side by side at one height is two posts."""
    xy_m = np.array([item.xy_m for item in items]).reshape(-1, 2)
    spreads_m = np.array([item.spread_m for item in items])
    facings_deg = np.array([item.bearing_deg for item in items])
    a, b = KDTree(xy_m).query_pairs(_POST_REACH_M, output_type="ndarray").T
    apart_m = np.abs(right_and_ahead(xy_m[b] - xy_m[a], facings_deg[a]))
    sigmas_m = np.hypot(spreads_m[a], spreads_m[b])[:, None]
    close = (apart_m < SAME_POST_M + sigmas_m * (_POST_ACROSS_SIGMAS, _POST_ALONG_SIGMAS)).all(
        axis=1
    )
    smaller_m = np.minimum(signs["panel_h_m"][a], signs["panel_h_m"][b])
    stacked = abs(signs["height_m"][a] - signs["height_m"][b]) > _STACKED_SHARE * smaller_m
    linked = close & (stacked | (abs(turn_deg(facings_deg[a] - facings_deg[b])) > _OTHER_WAY_DEG))
    links = coo_array((np.ones(linked.sum()), (a[linked], b[linked])), shape=(len(items),) * 2)
    numbers = connected_components(links, directed=False)[1]
    signs["support_id"][:] = numbers + 1
    members = groups(numbers)
    feet = np.array([np.average(xy_m[rows], 0, spreads_m[rows] ** -2) for rows in members]).reshape(
        -1, 2
    )
    values = {"support_id": np.arange(len(members)) + 1, "panels": [len(rows) for rows in members]}
    return Table.of(
        SUPPORTS, len(members), {GEOMETRY: shapely.points(plane.to_degrees(feet)), **values}
    )
