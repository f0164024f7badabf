"""Describes each tracked sign: where it stands, which way it faces, and how sure that is."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ...base.geodesy import right_and_ahead, turn_deg
from ...base.tables import Table
from ...common.classes import SIGN
from ...common.schema import BOX
from .found import Found, Reason, vote
from .poses import Poses
from .rig import Correction, Rig
from .sign_fit import Sightings, fit_groups
from .stacks import anchors, on_the_spot

_SHORTEST_BASELINE_M = 0.8
_VAGUE_SPREAD_M, _WORST_SPREAD_M = 1.5, 6.0
_WORST_SINGLE_SPREAD_M = 10.0
_SPARSE_STEP_M = 10.0
_LANE_CORE_M = 0.7
_OVERHEAD_M = 4.5
_FACING_STEPS_DEG = np.arange(-90, 91, 2.0)
_FACING_SPREAD_DEG = 10.0  # about square to the road; a Student's t, as some are turned far more
_FACING_FREEDOM = 3
_ASPECT_SIGMA = 0.08  # of its log, where the class settles it
_INDEPENDENT_VIEWS = 6  # close frames repeat the same box error
_LEAST_FORESHORTENING, _LEAST_ASPECT = 0.05, 0.01
_CLEAR_PX = 60  # a larger view tells no more
_CUT_OFF_SAY = 0.2
_TRIANGULATED_SHARE = 0.6  # of the sigma that the prior of its size alone would leave
# Believable heights of a panel. Beyond that range, a larger one has kept its distance.
_SMALLEST_PANEL_M, _LARGEST_PANEL_M, _LARGEST_BOARD_M, _KEPT_DISTANCE_M = 0.12, 2.2, 5.0, 20.0
_ROAD_SEARCH_M = 10.0  # beyond its nearest view, for the place beside it
_APPROACH_M = 8.0  # before a sign, where the road shows the way that it faces
_OVER_THE_ROAD_M = 4.0
_ABREAST_M, _SURE_PLACE_M, _VEHICLE_HEIGHT_M = 3.0, 3.0, 3.5
# Width over height of a whole face, where the class settles it.
_ASPECTS = {"danger": 1.1, "give_way": 1.13} | dict.fromkeys(
    (
        "prohibition",
        "priority",
        "mandatory",
        "stop",
        "no_parking",
        "no_entry",
        "pedestrian_crossing",
    ),
    1.0,
)


def describe_signs(
    detections: Table,
    rig: Rig,
    correction: Correction,
    seen: Sightings,
    tracks: list[np.ndarray],
    focal_doubt: float,
    doubting: bool = True,
) -> list[Found]:
    fit = fit_groups(seen, tracks, careful=True)
    spreads_m = np.sqrt(np.linalg.eigvalsh(fit.covariances[:, :2, :2])[:, 1])
    all_distances_m = np.split(fit.distances_m, np.cumsum([len(rows) for rows in tracks])[:-1])
    boxes = np.stack([detections[name] for name in BOX], -1)
    anchor_of = anchors(boxes, rig.frames, tracks, fit.signs[:, :2], spreads_m)
    heights_px = detections["y_max"] - detections["y_min"]
    weights = (
        detections["score"]
        * np.minimum(heights_px, _CLEAR_PX)
        * np.where(np.isnan(seen.aspect), _CUT_OFF_SAY, 1)
    )
    clarity = weights * np.sqrt(heights_px)
    poses = rig.poses
    road = poses.at(np.arange(len(poses.times_s)), correction.lag_s)
    classes = [vote(detections["class"][rows], weights[rows]) for rows in tracks]

    def doubt_about(index: int) -> str:
        rows = tracks[index]
        is_sparse = poses.photos or poses.steps_m[rig.frames[rows[0]]] > _SPARSE_STEP_M
        fitted = all_distances_m[index], fit.signs[index], spreads_m[index]
        return _reason(seen.origins_m[rows], *fitted, classes[index], is_sparse)

    found = []
    for index, rows in enumerate(tracks):
        sign, distances_m, anchor = fit.signs[index], all_distances_m[index], anchor_of[index]
        if anchor != index:
            sign, distances_m = on_the_spot(seen.take(rows), fit.signs[anchor, :2])
        nearest, order = rows[distances_m.argmin()], np.argsort(-clarity[rows])
        spread_m = float(np.hypot(spreads_m[anchor], focal_doubt * distances_m.min()))
        item = Found(SIGN, rows[order], weights[rows][order], sign[:2], spread_m, classes[index])
        item.dist_m, item.level_m = poses.dist_m[rig.frames[nearest]], sign[2]
        item.size_m = np.exp(sign[3]) * np.fmax(seen.aspect[nearest], 1)
        item.reason = doubt_about(anchor) if doubting else ""
        if item.reason:
            guess = seen.take(rows[order[:1]]).guesses()[0]
            item.xy_m, item.level_m = guess[:2], guess[2]
            item.size_m *= np.exp(guess[3] - sign[3])
        else:
            _add_details(item, sign, seen.take(rows), distances_m, poses, road, rig.frames[nearest])
            by_size = (
                spreads_m[anchor] > _TRIANGULATED_SHARE * seen.prior[nearest, 1] * distances_m.min()
            )
            item.values["method"] = "size" if by_size else "triangulation"
        found.append(item)
    nearest_m = np.array([distances_m.min() for distances_m in all_distances_m])
    _set_aside_far_fragments(found, spreads_m[anchor_of], nearest_m[anchor_of])
    return found


def _set_aside_far_fragments(
    found: list[Found], spreads_m: np.ndarray, nearest_m: np.ndarray
) -> None:
    """A sign of its own at the spot of a well-seen one would have been seen from near by too."""
    tree = KDTree([item.xy_m for item in found])
    for index in np.flatnonzero(spreads_m > _VAGUE_SPREAD_M):
        item = found[index]
        others = tree.query_ball_point(item.xy_m, min(spreads_m[index], _WORST_SPREAD_M))
        if any(not found[i].reason and nearest_m[i] < nearest_m[index] / 2 for i in others):
            item.reason = item.reason or Reason.FAR_AT_ANOTHER


def _reason(
    origins_m: np.ndarray,
    distances_m: np.ndarray,
    sign: np.ndarray,
    spread_m: float,
    asset_class: str,
    is_sparse: bool,
) -> str:
    if len(origins_m) == 1:
        # Where pictures are far apart, one view is all that there will be.
        return "" if is_sparse and spread_m < _WORST_SINGLE_SPREAD_M else Reason.ONE_FRAME
    baseline_m = float(np.hypot(*np.ptp(origins_m[:, :2], axis=0)))
    if baseline_m < _SHORTEST_BASELINE_M:
        return Reason.STANDING_STILL
    # What keeps its distance looks like something huge and far away.
    largest_m = _LARGEST_BOARD_M if asset_class in ("other", "parking meter") else _LARGEST_PANEL_M
    if np.exp(sign[3]) > largest_m and distances_m.min() > _KEPT_DISTANCE_M:
        return Reason.KEEPS_ITS_DISTANCE
    if np.exp(sign[3]) < _SMALLEST_PANEL_M:
        return Reason.TINY_OR_MOVING
    return Reason.FAR_AWAY if spread_m > _WORST_SPREAD_M else ""


def _add_details(
    item: Found,
    sign: np.ndarray,
    seen: Sightings,
    distances_m: np.ndarray,
    poses: Poses,
    road: np.ndarray,
    frame: int,
) -> None:
    reach = distances_m.min() + _ROAD_SEARCH_M
    start, end = np.searchsorted(poses.dist_m, poses.dist_m[frame] + np.array([-reach, reach]))
    beside = start + int(np.argmin(np.hypot(*(road[start : end + 1, :2] - sign[:2]).T)))
    to_cameras_deg = np.degrees(seen.measured[:, 0]) + 180

    def toward_cameras(heading_deg: float) -> float:
        """Along the road, on the side from which the face was seen."""
        ahead = np.cos(np.radians(to_cameras_deg - heading_deg)).sum() > 0
        return heading_deg + (0 if ahead else 180)

    # Signs face the traffic as it approaches, which matters where the vehicle then turns off.
    shift_m = _APPROACH_M * np.sign(poses.dist_m[frame] - poses.dist_m[beside])
    along_deg = toward_cameras(
        float(np.interp(poses.dist_m[beside] + shift_m, poses.dist_m, road[:, 2]))
    )
    item.bearing_deg, aspect, by_shape = _facing(along_deg, to_cameras_deg, seen, item.asset_class)

    offset = sign[:2] - road[beside, :2]
    _, ahead_m = right_and_ahead(offset, road[beside, 2])
    right_m, _ = right_and_ahead(offset, toward_cameras(road[beside, 2]) + 180)  # of its traffic
    height_m = sign[2] - road[beside, 3] - ahead_m * road[beside, 4]
    overhead = height_m > _OVERHEAD_M and abs(right_m) < _OVER_THE_ROAD_M
    driven_past = abs(ahead_m) < _ABREAST_M and item.spread_m < _SURE_PLACE_M and not poses.photos
    if driven_past and abs(right_m) < _LANE_CORE_M and 0 < height_m < _VEHICLE_HEIGHT_M:
        item.reason = Reason.IN_OUR_PATH
    item.values = {
        "facing_by": "shape" if by_shape else "travel",
        "side": "overhead" if overhead else "right" if right_m > 0 else "left",
        "height_m": round(height_m, 2),
        "panel_h_m": round(np.exp(sign[3]), 2),
        "panel_w_m": round(np.exp(sign[3]) * aspect, 2),
    }


def _facing(
    along_deg: float, to_cameras_deg: np.ndarray, seen: Sightings, asset_class: str
) -> tuple[float, float, bool]:
    """A face looks narrower the further it is turned away. Returns the facing and true aspect."""
    whole = np.isfinite(seen.aspect)
    if not whole.any():
        return along_deg, 1.0, False
    off_axis = np.radians(turn_deg(along_deg + _FACING_STEPS_DEG[:, None] - to_cameras_deg[whole]))
    implied = np.log(
        np.maximum(seen.aspect[whole], _LEAST_ASPECT)
        / np.maximum(np.cos(off_axis), _LEAST_FORESHORTENING)
    )
    weights = 1 / (2 * seen.variances[whole, 2])
    weights /= max(1, whole.sum() / _INDEPENDENT_VIEWS)
    usual, certainty = (
        (np.log(_ASPECTS[asset_class]), _ASPECT_SIGMA**-2) if asset_class in _ASPECTS else (0, 1)
    )
    aspects = (implied @ weights + usual * certainty) / (weights.sum() + certainty)
    costs = (implied - aspects[:, None]) ** 2 @ weights + certainty * (aspects - usual) ** 2
    off_square = _FACING_STEPS_DEG / _FACING_SPREAD_DEG
    costs += (_FACING_FREEDOM + 1) * np.log1p(off_square**2 / _FACING_FREEDOM)
    best = int(costs.argmin())
    by_shape = bool(costs[len(costs) // 2] - costs[best] > 1)
    best = best if by_shape else len(costs) // 2
    return along_deg + _FACING_STEPS_DEG[best], float(np.exp(aspects[best])), by_shape
