"""Decides which sightings on one pass show the same sign.

Pairs are chained frame by frame, broken chains are joined, and then every sighting is offered
again to the signs that resulted. Two boxes in one frame never share a sign.

Costs are those of `sign_fit`, so about a chi-square. Two sightings of one sign leave three degrees
of freedom, which exceed _PAIR_COST about once in a hundred. Another class or type costs extra.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from ...base.tables import groups
from .sign_fit import Fit, Sightings, fit_groups, fit_signs, robust_cost

_FRAMES_AHEAD = 3
_LONGEST_STEP_M = 45.0
_FURTHEST_APART_M = 90.0  # along the drive, for the nearest views of two tracks of one sign
_PAIR_COST = 11.0
_JOIN_COST = 14.0
_OTHER_CLASS_COST, _OTHER_TYPE_COST = 6.0, 3.0
_CHUNK = 100_000  # pairs at a time, which bounds the memory
_PAIR_STEPS = 6
_GUESS_SLACK = 0.7  # of the distance and the step: how far apart one sign's two guesses can lie
# Tracks are tried together within so many sigmas, a share of their range, and some metres.
_JOIN_SIGMAS, _JOIN_RANGE_SHARE, _JOIN_SLACK_M, _LONGEST_JOIN_M = 3, 0.1, 4.0, 43.0
_DRIVEN_SHARE = 0.03  # at which distance driven counts, to keep other passes out of that search
_FIRM_VIEWS = 3
_BEYOND_THE_TRACK_M = 30.0
_OFF_THE_RAY_DEG = 15
_CUT_OFF_PENALTY = 5  # times the variance of its size: a box that is cut off looks odd


class SignTracker:
    """`looks` holds a number for each sighting's class and one for its type, 0 if unknown."""

    def __init__(self, frames: np.ndarray, dist_m: np.ndarray, looks: np.ndarray) -> None:
        self._frames = np.unique(frames, return_inverse=True)[1]  # sightings are in frame order
        self._dist_m, self._looks = dist_m, looks

    def __call__(self, seen: Sightings) -> list[np.ndarray]:
        """The sightings of each sign."""
        tracks = self._chain(seen)
        for _ in range(2):
            tracks = self._reassign(seen, self._join(seen, tracks))
        return self._join(seen, tracks)

    def _unlike(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        other_type = (a[:, 1] != b[:, 1]) & (a[:, 1] > 0) & (b[:, 1] > 0)
        return np.where(a[:, 0] != b[:, 0], _OTHER_CLASS_COST, other_type * _OTHER_TYPE_COST)

    def _chain(self, seen: Sightings) -> list[np.ndarray]:
        count = len(self._frames)
        following, preceded = np.full(count, -1), np.zeros(count, bool)
        guesses = seen.guesses()
        distances = np.hypot(*(guesses[:, :2] - seen.origins_m[:, :2]).T)
        for gap in range(1, _FRAMES_AHEAD + 1):
            open_ends = np.flatnonzero(following < 0)
            wanted = self._frames[open_ends] + gap
            a, b = _ranges(
                *(np.searchsorted(self._frames, wanted, side) for side in ("left", "right"))
            )
            a = open_ends[a]
            apart = np.hypot(*(guesses[a, :2] - guesses[b, :2]).T)
            step_m = self._dist_m[b] - self._dist_m[a]
            near = apart < _GUESS_SLACK * (np.maximum(distances[a], distances[b]) + step_m)
            possible = ~preceded[b] & (step_m < _LONGEST_STEP_M) & near
            a, b = a[possible], b[possible]
            costs = self._unlike(self._looks[a], self._looks[b])
            for start in range(0, len(a), _CHUNK):
                pairs = np.c_[a, b][start : start + _CHUNK].ravel()
                fit = fit_signs(seen.take(pairs), np.arange(len(pairs)) // 2, steps=_PAIR_STEPS)
                costs[start : start + _CHUNK] += fit.costs
            chosen = _assign(self._frames[a], a, b, costs - _PAIR_COST)
            following[a[chosen]], preceded[b[chosen]] = b[chosen], True
        owners = np.arange(count)
        for row in np.flatnonzero(following >= 0):
            owners[following[row]] = owners[row]
        return groups(owners)

    def _join(self, seen: Sightings, tracks: list[np.ndarray]) -> list[np.ndarray]:
        """Join tracks that one sign explains nearly as well as two."""
        fit = fit_groups(seen, tracks, careful=True)
        best = self._nearest_sightings(seen, tracks)
        ranges_m = np.hypot(*(fit.signs[:, :2] - seen.origins_m[best, :2]).T)
        reach_m = _JOIN_SIGMAS * _spread_m(fit) + _JOIN_RANGE_SHARE * ranges_m + _JOIN_SLACK_M
        places = np.c_[fit.signs[:, :2], self._dist_m[best] * _DRIVEN_SHARE]
        frames = [set(self._frames[rows].tolist()) for rows in tracks]
        nearby = KDTree(places).query_ball_point(places, np.minimum(reach_m, _LONGEST_JOIN_M))
        pairs = {
            (min(a, b), max(a, b))
            for a, others in enumerate(nearby)
            for b in others
            if frames[a].isdisjoint(frames[b])
            and abs(self._dist_m[best[a]] - self._dist_m[best[b]]) < _FURTHEST_APART_M
        }
        if not pairs:
            return tracks
        a, b = np.array(sorted(pairs)).T
        joined = [np.concatenate([tracks[i], tracks[j]]) for i, j in zip(a, b, strict=True)]
        extra = fit_groups(seen, joined, careful=True).costs - fit.costs[a] - fit.costs[b]
        extra += self._unlike(self._looks[best[a]], self._looks[best[b]])
        # A lone sighting has only three measurements with which to disagree.
        fewest = np.minimum(*(np.array([len(rows) for rows in tracks])[side] for side in (a, b)))
        allowed = np.where(fewest == 1, _PAIR_COST, _JOIN_COST)
        merged, used = [], set[int]()
        for index in np.argsort(extra):
            if extra[index] < allowed[index] and used.isdisjoint((a[index], b[index])):
                merged.append(np.sort(joined[index]))
                used.update((a[index], b[index]))
        return merged + [rows for index, rows in enumerate(tracks) if index not in used]

    def _reassign(self, seen: Sightings, tracks: list[np.ndarray]) -> list[np.ndarray]:
        """Far sightings of neighbouring signs look alike, until near ones have placed the signs."""
        owners = np.empty(len(self._frames), int)
        for index, rows in enumerate(tracks):
            owners[rows] = index
        firm = np.array(
            [index for index, rows in enumerate(tracks) if len(rows) >= _FIRM_VIEWS], int
        )
        if not len(firm):
            return tracks
        members = [tracks[index] for index in firm]
        fit, best = fit_groups(seen, members), self._nearest_sightings(seen, members)
        spans_m = np.array([self._dist_m[rows[[0, -1]]] for rows in members])
        sign, row = _ranges(
            np.searchsorted(self._dist_m, spans_m[:, 0] - _BEYOND_THE_TRACK_M),
            np.searchsorted(self._dist_m, spans_m[:, 1] + _BEYOND_THE_TRACK_M, "right"),
        )
        to_sign = fit.signs[sign, :2] - seen.origins_m[row, :2]
        ahead = np.cos(np.arctan2(*to_sign.T) - seen.measured[row, 0]) > np.cos(
            np.radians(_OFF_THE_RAY_DEG)
        )
        sign, row = sign[ahead], row[ahead]
        residuals, jacobian, _ = seen.take(row).misfit(fit.signs[sign])
        widening = 1 + np.sum((jacobian @ fit.covariances[sign]) * jacobian, axis=2)
        costs = (robust_cost(residuals / np.sqrt(widening)) + np.log(widening)).sum(axis=1)
        costs += self._unlike(self._looks[row], self._looks[best[sign]])
        costs -= np.log([len(rows) for rows in members])[sign]  # well-seen signs absorb fragments
        chosen = _assign(self._frames[row], row, sign, costs - _PAIR_COST)
        in_firm = np.isin(owners, firm)
        owners[in_firm] = len(tracks) + np.flatnonzero(in_firm)  # alone, unless chosen again
        owners[row[chosen]] = firm[sign[chosen]]
        return groups(owners)

    def _nearest_sightings(self, seen: Sightings, tracks: list[np.ndarray]) -> np.ndarray:
        sizes = seen.measured[:, 2] - seen.variances[:, 2] * _CUT_OFF_PENALTY
        return np.array([rows[sizes[rows].argmax()] for rows in tracks])


def _spread_m(fit: Fit) -> np.ndarray:
    return np.sqrt(np.trace(fit.covariances[:, :2, :2], axis1=1, axis2=2))


def _ranges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) with j from starts[i] up to ends[i]."""
    counts = np.maximum(ends - starts, 0)
    owners = np.repeat(np.arange(len(starts)), counts)
    return owners, np.arange(counts.sum()) - (np.cumsum(counts) - counts - starts)[owners]


def _assign(frames: np.ndarray, a: np.ndarray, b: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The cheapest one-to-one choice, within each frame, among the pairs of negative cost."""
    worthwhile = np.flatnonzero(costs < 0)
    keys = [
        np.unique(
            frames[worthwhile] * (side.max(initial=0) + 1) + side[worthwhile],
            return_inverse=True,
            return_counts=True,
        )
        for side in (a, b)
    ]
    contested = np.any([counts[numbers] > 1 for _, numbers, counts in keys], axis=0)
    chosen = [worthwhile[~contested]]
    worthwhile = worthwhile[contested]
    for rows in groups(frames[worthwhile]):
        pairs = worthwhile[rows]
        i, j = (np.searchsorted(np.unique(side[pairs]), side[pairs]) for side in (a, b))
        table, index = np.zeros((i.max() + 1, j.max() + 1)), np.full((i.max() + 1, j.max() + 1), -1)
        table[i, j], index[i, j] = costs[pairs], pairs
        picked = index[linear_sum_assignment(table)]
        chosen.append(picked[picked >= 0])
    return np.concatenate(chosen)
