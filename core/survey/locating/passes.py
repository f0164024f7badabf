"""Recognises the same asset on different passes, each shifted by its own GPS error.

The cost of a pair is its squared distance in sigmas of both receivers and both fits, plus that of
any difference in look, less a bonus for neighbours that match under the same shift. Pairs are
taken from the cheapest up to _WORST_COST, which a true pair exceeds about once in a thousand.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from ...base.geodesy import turn_deg
from ...common.classes import SIGN
from .found import Found, vote

CEP_PER_SIGMA = 1.1774
SAME_PASS_M = 70.0
_LONG_HALT_S = 15.0
_NEIGHBOURHOOD_M = 204.0  # 120 m on the map and along each of the two drives
SAME_DRIFT_S = 45.0
_WORST_COST = 14.0
_REACH_SIGMAS = 3.8  # a little more than the root of the worst cost
_LEAST_DRIFT_M = 0.7  # stands for the error of the fits
_MODEL_SIGMA_M = 0.3  # what neither fit knows of its own error
_APART_M = 1000.0  # between drives, in the space in which pairs look for their neighbours
_NEW_DRIFT_AFTER_M = 600.0  # of driving, a receiver's error has changed by its own size
_ALIKE_COST = 3.0  # only such pairs vouch for their neighbours
_NEIGHBOUR_BONUS = 3.5  # times the log of their support
_FACING_SIGMA_DEG, _HEIGHT_SIGMA_M, _WORST_HEIGHT_COST = 30.0, 0.5, 5.0
_OTHER_CLASS_COST, _OTHER_TYPE_COST, _OPPOSITE_ARROW_COST = 10.0, 3.0, 9.0
_SAME_ARROW_DEG, _OPPOSITE_ARROW_DEG = 45, 60
_WORST_DRIFT_M = 8.0  # beyond this, a match would be a guess among many
_SIGMAS_FOR_95_IN_A_PLANE, _SIGMAS_FOR_95_ON_A_LINE = 2.448, 2.0


def match_passes(found: list[Found]) -> list[list[int]]:
    """Groups of indices, each one asset, with no two members from the same pass.

    GPS error moves all neighbouring assets alike. So a match counts for more when its
    neighbours match under the same shift, which keeps apart twins that are closer than the error.
    """
    if not found:
        return []
    xy_m = np.array([item.xy_m for item in found])
    drifts = np.array([item.cep_m / CEP_PER_SIGMA for item in found])
    spreads = np.array([item.spread_m for item in found])
    a, b = _within_reach(xy_m, drifts)
    drive, dist_m = (
        np.array([getattr(item, name) for item in found]) for name in ("drive", "dist_m")
    )

    first_s, last_s = np.array([item.span_s for item in found]).T

    def same_pass(i: np.ndarray, j: np.ndarray) -> np.ndarray:
        # A receiver drifts on during a long halt, so what follows one is another pass.
        pause_s = np.maximum(first_s[i] - last_s[j], first_s[j] - last_s[i])
        near = (drive[i] == drive[j]) & (abs(dist_m[i] - dist_m[j]) < SAME_PASS_M)
        return near & (pause_s < _LONG_HALT_S)

    apart = ~same_pass(a, b)
    a, b = a[apart], b[apart]
    swap = (drive[a] > drive[b]) | ((drive[a] == drive[b]) & (dist_m[a] > dist_m[b]))
    a, b = np.where(swap, b, a), np.where(swap, a, b)
    unlike = np.array([_unlike(found[i], found[j]) for i, j in zip(a, b, strict=True)])
    a, b, unlike = (values[unlike < _WORST_COST] for values in (a, b, unlike))
    shifts_m = xy_m[b] - xy_m[a]
    own = spreads[a] ** 2 + spreads[b] ** 2 + _MODEL_SIGMA_M**2
    costs = unlike + np.sum(shifts_m**2, axis=1) / (drifts[a] ** 2 + drifts[b] ** 2 + own)
    if len(a):
        # Pairs between the same two passes are close in both drives' distances.
        places = np.c_[drive[a] * _APART_M, drive[b] * _APART_M, dist_m[a], dist_m[b], xy_m[a]]
        p, q = KDTree(places).query_pairs(_NEIGHBOURHOOD_M, output_type="ndarray").T
        p, q = (side[(a[p] != a[q]) & (b[p] != b[q])] for side in (p, q))
        wander = (
            (drifts[a[p]] ** 2 + drifts[b[p]] ** 2)
            * np.hypot(*(xy_m[a[p]] - xy_m[a[q]]).T)
            / _NEW_DRIFT_AFTER_M
        )
        agreement = np.exp(
            -0.5 * np.sum((shifts_m[p] - shifts_m[q]) ** 2, axis=1) / (own[p] + own[q] + wander)
        )
        support = np.bincount(p, agreement * (unlike[q] < _ALIKE_COST), len(a)) + np.bincount(
            q, agreement * (unlike[p] < _ALIKE_COST), len(a)
        )
        costs -= _NEIGHBOUR_BONUS * np.log1p(2 * support)
    group_of = [[index] for index in range(len(found))]
    for pair in np.argsort(costs)[: (costs < _WORST_COST).sum()]:
        first, second = group_of[a[pair]], group_of[b[pair]]
        if first is not second and not same_pass(np.array(first)[:, None], np.array(second)).any():
            first += second
            for index in second:
                group_of[index] = first
    return list({id(group): group for group in group_of}.values())


def _within_reach(xy_m: np.ndarray, drifts_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that GPS error may have put so far apart. A vague one widens only its own reach."""
    sigmas_m = np.sqrt(2) * np.hypot(np.minimum(drifts_m, _WORST_DRIFT_M), _LEAST_DRIFT_M)
    nearby = KDTree(xy_m).query_ball_point(xy_m, _REACH_SIGMAS * sigmas_m)
    a, b = np.repeat(np.arange(len(xy_m)), list(map(len, nearby))), np.concatenate(nearby)
    pairs = np.unique(np.minimum(a, b)[a != b] * len(xy_m) + np.maximum(a, b)[a != b])
    return np.divmod(pairs, len(xy_m))


def _unlike(a: Found, b: Found) -> float:
    if a.kind != b.kind:
        return np.inf
    # A record that someone drew may have no direction.
    turn = abs(float(np.nan_to_num(turn_deg(a.bearing_deg - b.bearing_deg))))
    if a.kind == SIGN:
        types = {item.values.get("type") for item in (a, b)} - {None, "", "unknown"}
        higher = (a.values["height_m"] - b.values["height_m"]) / _HEIGHT_SIGMA_M
        cost = (turn / _FACING_SIGMA_DEG) ** 2 + min(higher**2, _WORST_HEIGHT_COST)
        if a.asset_class != b.asset_class:
            return cost + _OTHER_CLASS_COST
        return cost + _OTHER_TYPE_COST * (len(types) > 1)
    arrows = a.asset_class.startswith("arrow") and b.asset_class.startswith("arrow")
    if a.asset_class != b.asset_class:
        return _OTHER_CLASS_COST if arrows and turn <= _SAME_ARROW_DEG else np.inf
    return _OPPOSITE_ARROW_COST * (arrows and turn > _OPPOSITE_ARROW_DEG)


def merge(group: list[Found]) -> Found:
    """One record from several passes. Cameras on one vehicle share much of their GPS error."""
    if len(group) == 1:
        return group[0]
    trips: dict[int, list[Found]] = defaultdict(list)
    for index, item in enumerate(group):
        together = (i for i in trips if abs(group[i].utc_s - item.utc_s) < SAME_DRIFT_S)
        trips[next(together, index)].append(item)
    places, own, drift = [], [], []
    for members in trips.values():
        weights = np.array([item.spread_m**-2 for item in members])
        places.append(np.average([item.xy_m for item in members], axis=0, weights=weights))
        own.append(1 / weights.sum())
        drift.append((members[0].cep_m / CEP_PER_SIGMA) ** 2)
    weights = 1 / np.add(own, drift)
    weights /= weights.sum()
    clarity = [item.weights[0] / item.spread_m for item in group]
    ranked = [group[index] for index in np.argsort(clarity)[::-1]]
    return replace(
        ranked[0],
        rows=np.concatenate([item.rows for item in ranked]),
        weights=np.concatenate([item.weights for item in ranked]),
        xy_m=weights @ np.array(places),
        spread_m=float(np.sqrt(weights**2 @ own)),
        cep_m=float(np.sqrt(weights**2 @ drift)) * CEP_PER_SIGMA,
        asset_class=vote((i.asset_class for i in group), (i.weights.sum() for i in group)),
        passes=sum(max(item.passes for item in members) for members in trips.values()),
    )


def error_radius_m(item: Found) -> float:
    """The 95% radius: the receiver errs in every direction, a fit mostly along one."""
    of_receiver_m = _SIGMAS_FOR_95_IN_A_PLANE * item.cep_m / CEP_PER_SIGMA
    return float(np.hypot(of_receiver_m, _SIGMAS_FOR_95_ON_A_LINE * item.spread_m))


def cep_of(error_m: float, spread_m: float) -> float:
    """The inverse of `error_radius_m`."""
    of_receiver_m = np.sqrt(max(error_m**2 - (_SIGMAS_FOR_95_ON_A_LINE * spread_m) ** 2, 0))
    return float(of_receiver_m / _SIGMAS_FOR_95_IN_A_PLANE * CEP_PER_SIGMA)
