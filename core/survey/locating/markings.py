"""Joins the views of each marking on one pass into one outline.

A view may slide along its line of sight, as a nod of the car moves it. The cost of joining is that
slide in sigmas, squared, plus how little the two extents then overlap and whether classes differ.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import shapely

from ...base.geodesy import right_and_ahead, turn_deg
from ...base.tables import Table
from ...common.classes import MARKING, ROWS_OF_STRIPES
from .found import Found, vote
from .marking_views import MarkingViews, in_world, on_road
from .rig import Correction, Rig

_BUCKET_M = 40.0
_CLEAR_VIEW_M, _CLEAR_ASIDE_M = 14.0, 7.0
_CLEAR_EDGE_SHARE = 0.1  # of the picture's height
_CUT_OFF_SPREADS, _CUT_OFF_SAY = 1.5, 0.3  # a view that shows only a part counts for less
_EXACT_VIEW_M = 0.4  # such a view may widen an extent
_SPREAD_PER_M = 0.03  # of range, for an error in the camera's height
_LONGEST_SLIDE_SIGMAS = 2.5
_SLACK_M, _SLACK_PER_M = 0.15, 0.025  # and across the road, more with range
_THINNEST_M = 0.05
_OVERLAP_IF_ALIKE, _OVERLAP_IF_UNLIKE = 0.3, 0.65
_MISFIT_COST = 4.0  # of no overlap at all, and of another class
_VOTE_SPREAD_M = 0.3  # views that are more exact than this count alike
_CLOSING_M, _SIMPLIFY_M = 0.02, 0.015
_OUTLINE_SIGMA_M = 0.1
_CONFIRMING_VIEWS, _SURE_ALONE = 3, 0.85
_BELIEVABLE_STRETCH = (0.6, 1.6)
_NEAR_SPREAD_M, _NEAR_SPREADS, _TOGETHER_SPREADS = 0.6, 2, 3
# By which a whole view may still be smaller: metres, a share of its width, and sigmas along.
_SIZE_SLACK_M, _WIDTH_SLACK, _LENGTH_SIGMAS, _FULL_SIZE_QUANTILE = 0.25, 0.1, 0.8, 0.8
_ROAD_SEARCH_M, _FRAME_SEARCH_M = 25.0, 40.0
_STRAIGHT_WITHIN_DEG, _TURNED_WITHIN_DEG = 20, 55  # a turn's head skews its axis
_POINT_EVERY_M = 0.1
_END_SHARE = 0.2  # of its length from the middle, where its two ends begin


def track_markings(views: MarkingViews, rig: Rig, classes: np.ndarray) -> list[np.ndarray]:
    """Near views, which are the exact ones, found the markings. The others join where they fit."""
    tracks: list[list[int]] = []
    extents: list[np.ndarray] = []  # world points that span each marking so far
    by_bucket: dict[int, list[int]] = defaultdict(list)
    buckets = (rig.poses.dist_m[rig.frames] // _BUCKET_M).astype(int)
    families = [name.split("_")[0] if name.startswith("arrow") else name for name in classes]
    for row in np.argsort(views.spreads_m * np.where(views.whole, 1, _CUT_OFF_SPREADS)).tolist():
        nearby = [index for step in (-1, 0, 1) for index in by_bucket[buckets[row] + step]]
        best = None
        if nearby and views.on_the_road[row]:
            firsts = [tracks[index][0] for index in nearby]
            alike = np.array([families[first] == families[row] for first in firsts])
            costs = _join_costs(views, row, np.array([extents[i] for i in nearby]), firsts, alike)
            for choice in np.argsort(costs)[: np.isfinite(costs).sum()]:
                # A vehicle can split a crossing in two; any other two boxes are two markings.
                split = alike[choice] and classes[row] in ROWS_OF_STRIPES
                if split or rig.frames[row] not in rig.frames[tracks[nearby[choice]]]:
                    best = nearby[choice]
                    break
        if best is None:
            by_bucket[buckets[row]].append(len(tracks))
            tracks.append([row])
            extents.append(views.hulls_m[row])
        else:
            tracks[best].append(row)
            if not views.whole[tracks[best][0]] and views.spreads_m[row] < _EXACT_VIEW_M:
                extents[best] = _spanning(np.r_[extents[best], views.hulls_m[row]])
    return [np.array(rows) for rows in tracks]


def _join_costs(
    views: MarkingViews, row: int, extents: np.ndarray, firsts: list[int], alike: np.ndarray
) -> np.ndarray:
    """How badly a view fits each marking, in the view's own axes. Infinite if it cannot."""
    local = (extents - views.look.origins_m[row, :2]) @ views.look.axes[row, :2, :2]
    low, high = local.min(axis=1), local.max(axis=1)
    centres, own_centre = (low + high) / 2, (views.low_m[row] + views.high_m[row]) / 2
    spread_m = (
        np.hypot(views.spreads_m[row], views.spreads_m[firsts])
        + _SPREAD_PER_M * views.ranges_m[row]
    )
    # A nod slides the whole view along the line of sight. Undo as much of that as is likely.
    slide = np.clip(
        (centres - own_centre)
        @ own_centre
        / max(own_centre @ own_centre, 0.01)
        * views.ranges_m[row],
        -_LONGEST_SLIDE_SIGMAS * spread_m,
        _LONGEST_SLIDE_SIGMAS * spread_m,
    )
    scale = 1 + slide[:, None] / max(views.ranges_m[row], 0.1)
    own_low, own_high = views.low_m[row] * scale, views.high_m[row] * scale
    shared = np.minimum(high, own_high) - np.maximum(low, own_low)
    slack = np.array([_SLACK_M + _SLACK_PER_M * views.ranges_m[row], _SLACK_M])
    shares = (shared + slack) / np.maximum(np.minimum(high - low, own_high - own_low), _THINNEST_M)
    fits = (shares > np.where(alike, _OVERLAP_IF_ALIKE, _OVERLAP_IF_UNLIKE)[:, None]).all(axis=1)
    costs = (slide / spread_m) ** 2 + _MISFIT_COST * (
        (1 - np.minimum(shares, 1)).sum(axis=1) + ~alike
    )
    return np.where(fits, costs, np.inf)


def _spanning(points: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, len(points) // 2, endpoint=False)
    return points[(points @ np.array([np.cos(angles), np.sin(angles)])).argmax(axis=0)]


def describe_markings(
    detections: Table,
    outlines: list[np.ndarray],
    rig: Rig,
    correction: Correction,
    views: MarkingViews,
    tracks: list[np.ndarray],
    range_doubt: float,
) -> list[Found]:
    longest = max(len(outline) for outline in outlines)
    lengths_m = np.abs(views.high_m - views.low_m)[:, 1]
    weights = (
        detections["score"]
        / (_VOTE_SPREAD_M + views.spreads_m)
        * np.where(views.whole, 1, _CUT_OFF_SAY)
    )
    chosen = [_best_views(views, rows) for rows in tracks]
    needed = np.concatenate(chosen)
    padded = np.array(
        [outlines[row][np.minimum(np.arange(longest), len(outlines[row]) - 1)] for row in needed]
    )
    look = rig.take(needed).look(padded, correction)
    shapes = dict(
        zip(
            needed.tolist(),
            shapely.make_valid(shapely.polygons(in_world(look, on_road(look)))),
            strict=True,
        )
    )
    found = []
    for rows, best in zip(tracks, chosen, strict=True):
        asset_class = _class_of(
            detections["class"][rows], (weights * lengths_m)[rows], views.whole[rows]
        )
        first = best[0]
        shape = shapely.union_all([shapes[row].buffer(_CLOSING_M, 1) for row in best]).buffer(
            -_CLOSING_M, 1
        )
        if shape.geom_type != "Polygon" or shape.is_empty or asset_class in ROWS_OF_STRIPES:
            shape = shapely.multipoints(views.hulls_m[best].reshape(-1, 2)).convex_hull.buffer(1e-3)
        ring = _stretched(
            shapely.get_coordinates(shape.exterior.simplify(_SIMPLIFY_M)), views, rows, first
        )
        centre = shapely.get_coordinates(shapely.multipoints(ring).convex_hull.centroid)[0]
        ring -= centre
        spread_m = float(np.hypot(views.spreads_m[first], range_doubt * views.ranges_m[first]))
        order = np.argsort(-weights[rows] * (1 + (rows == first)))
        item = Found(
            MARKING,
            rows[order],
            weights[rows][order],
            centre,
            spread_m + _OUTLINE_SIGMA_M,
            asset_class,
        )
        item.ring_m, item.dist_m = ring, rig.poses.dist_m[rig.frames[first]]
        item.bearing_deg = _heading(
            ring, asset_class, _road_heading(rig, rig.frames[first], centre)
        )
        item.values = {"area_m2": round(shapely.Polygon(ring).area, 2)}
        if not views.on_the_road[first]:
            item.reason = "too near the horizon to be placed on the road"
        elif len(rows) < _CONFIRMING_VIEWS:
            item.reason = _unconfirmed(
                rig, correction, rows, centre, detections["score"][rows].max()
            )
        found.append(item)
    return found


def _stretched(ring: np.ndarray, views: MarkingViews, rows: np.ndarray, first: int) -> np.ndarray:
    """The best view's outline, with its two ends moved to where all the views put them."""
    axis = views.look.axes[first, :2, 1] / np.hypot(*views.look.axes[first, :2, 1])
    along_m = ring @ axis
    own_m = np.array([along_m.min(), along_m.max()])
    ends_m = views.ends_m(rows, axis, own_m)
    shortest_m, longest_m = np.ptp(own_m) * np.array(_BELIEVABLE_STRETCH)
    if not shortest_m < ends_m[1] - ends_m[0] < longest_m:
        return ring
    return ring + (np.interp(along_m, own_m, ends_m) - along_m)[:, None] * axis


def _best_views(views: MarkingViews, rows: np.ndarray) -> np.ndarray:
    """The nearest view that shows all of the marking, or else the near ones that do together."""
    rows = rows[np.argsort(views.spreads_m[rows])]
    sizes = (views.high_m - views.low_m)[rows]
    near = views.spreads_m[rows] < max(_NEAR_SPREAD_M, _NEAR_SPREADS * views.spreads_m[rows[0]])
    # A view can be cut by something that we cannot see; it is then shorter than the next one.
    margins = (
        _SIZE_SLACK_M + np.c_[_WIDTH_SLACK * sizes[:, 0], _LENGTH_SIGMAS * views.spreads_m[rows]]
    )
    needed = np.quantile((sizes - margins)[near], _FULL_SIZE_QUANTILE, axis=0)
    complete = near & views.whole[rows] & (sizes >= needed).all(axis=1)
    return (
        rows[complete][:1]
        if complete.any()
        else rows[near & (views.spreads_m[rows] < _TOGETHER_SPREADS * views.spreads_m[rows[0]])]
    )


def _class_of(classes: np.ndarray, weights: np.ndarray, whole: np.ndarray) -> str:
    """Part of a double arrow looks like a single one, but never the other way round."""
    winner = vote(classes, weights)
    if winner.startswith("arrow") and not (whole & (classes == winner)).any():
        for side in ("left", "right"):
            double, parts = f"arrow_straight_{side}", {"arrow_straight", f"arrow_{side}"}
            if winner in parts and (double in classes or parts <= set(classes)):
                return double
    return winner


def _road_heading(rig: Rig, frame: int, centre: np.ndarray) -> float:
    poses = rig.poses
    start, end = np.searchsorted(
        poses.dist_m, poses.dist_m[frame] + np.array([-1, 1]) * _ROAD_SEARCH_M
    )
    return float(
        poses.heading_deg[start + np.hypot(*(poses.xy_m[start : end + 1] - centre).T).argmin()]
    )


def _heading(ring: np.ndarray, asset_class: str, road_deg: float) -> float:
    if not asset_class.startswith("arrow") and asset_class != "give_way":
        return road_deg
    points = shapely.get_coordinates(shapely.segmentize(shapely.linearrings(ring), _POINT_EVERY_M))
    long_axis = np.linalg.eigh(np.cov(points.T))[1][:, 1]
    axis_deg = float(np.degrees(np.arctan2(*long_axis)))
    # The road decides, unless the marking clearly lies across it.
    is_straight = asset_class in ("arrow_straight", "give_way")
    tolerance = _STRAIGHT_WITHIN_DEG if is_straight else _TURNED_WITHIN_DEG
    if abs(turn_deg(2 * (axis_deg - road_deg))) < 2 * tolerance:
        axis_deg = road_deg
    across, along = right_and_ahead(points, axis_deg).T
    middle, margin = (along.min() + along.max()) / 2, np.ptp(along) * _END_SHARE
    ahead = np.ptp(across[along >= middle + margin])
    behind = np.ptp(across[along <= middle - margin])
    return axis_deg + (0 if ahead >= behind else 180)  # the broad end is away from the driver


def _unconfirmed(
    rig: Rig, correction: Correction, rows: np.ndarray, centre: np.ndarray, score: float
) -> str:
    """Real paint is found in most of the frames that show its spot from near by."""
    chances = len(frames_showing(rig, correction, rows[0], centre))
    if chances >= _CONFIRMING_VIEWS * len(rows) and score < _SURE_ALONE:
        return f"found in only {len(rows)} of the {chances} frames that show the spot"
    return ""


def frames_showing(rig: Rig, correction: Correction, row: int, spot_m: np.ndarray) -> np.ndarray:
    """Those near a detection's frame that have a clear view of a spot on the road."""
    poses, frame = rig.poses, rig.frames[row]
    near = np.arange(
        *np.searchsorted(poses.dist_m, poses.dist_m[frame] + np.array([-1, 1]) * _FRAME_SEARCH_M)
    )
    placed = poses.at(near, correction.lag_s)
    camera = rig.camera(rig.which[row], correction)
    road_m = right_and_ahead(spot_m - placed[:, :2], placed[:, 2])
    road_m -= (camera.right_m, camera.forward_m)
    shown = camera.lens.shows(camera.road_to_pixels(road_m), _CLEAR_EDGE_SHARE * camera.lens.height)
    is_in_reach = (np.hypot(*road_m.T) < _CLEAR_VIEW_M) & (abs(road_m[:, 0]) < _CLEAR_ASIDE_M)
    return near[shown & is_in_reach]
