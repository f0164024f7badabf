"""Corrects the camera so that the views of each asset agree with one another.

The cost is the robust sum of the squared residuals of the signs' fits and of the markings' centres,
plus a Gaussian prior on each value. Gauss-Newton minimises it with a Jacobian from finite
differences, and the signs are fitted again inside each evaluation.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..camera.lens import PANORAMA
from ..camera.mount import Mount
from .marking_views import MarkingViews, in_world, on_road
from .rig import Correction, Rig
from .sign_fit import Noise, Sightings, fit_signs, robust_cost, robust_weights

_MOST_TRACKS, _MOST_VIEWS = 80, 10
_NUDGES = np.array(Correction(0.02, 0.02, 0.02, 1e-3, 1e-3, 2e-3, 0.01, 0.02))
_LAG = Correction._fields.index("lag_s")
_LAGS_TRIED_S = np.arange(-2.4, 2.5, 0.3)
# A lag moves every asset along the road, so it is applied only on strong evidence.
_LAG_GAIN, _LAG_SHARE, _LAG_SIGMAS = 25.0, 0.2, 4.0
_LEAST_LAG_S = 0.08  # a frame or two
# How wrong a value that was only assumed may be: a mount that was set by eye, on a car or a van.
_ASSUMED_SIGMAS = Correction(
    pitch_deg=4.0, yaw_deg=4.0, roll_deg=1.0, log_height=0.25, lever_m=0.7, padding_px=1.0
)
_PANORAMA_YAW_SIGMA_DEG = 10.0  # its aim is chosen in steps of 15°
_MEASURED_HEIGHT_SIGMA = 0.06
_ENOUGH_TRACKS = 20  # with fewer, those of two views are used too
_FIRST_FIT_STEPS, _REFIT_STEPS = 10, 2
_FURTHEST_MARKING_M = 18.0
_USUAL_LENGTH_QUANTILE = 0.6
_LENGTH_SLACK_M = 0.2
_ASSUMED_PITCH_SLACK = 5  # under such a pitch, far views are stretched by more than a nod explains
_OUTLINE_SIGMA_M, _ACROSS_SIGMA_PER_M = 0.1, 0.012
_MOST_STEPS = 6
_SETTLED_SIGMAS = 0.2
# The noise is read from this quantile of the residuals, which for a normal error is so many sigmas.
_NOISE_QUANTILE, _SIGMAS_AT_THAT_QUANTILE = 0.8, 1.28
_VIEWS_FOR_NOISE, _SPARE_VIEWS = 4, 10  # for each sign, and beyond that
_VIEWS_USED_UP = 1.5  # by the fit of each sign
_SLOW_ERROR_FACTOR = 1.5  # sightings follow one another too closely to show the slow part
_HEADING_NOISE_DEG, _PITCH_NOISE_DEG = (0.15, 6.0), (0.25, 6.0)  # least and most


@dataclass(frozen=True)
class SignEvidence:
    rig: Rig
    boxes: np.ndarray
    priors: np.ndarray
    owners: np.ndarray

    @staticmethod
    def of(
        rig: Rig, boxes: np.ndarray, priors: np.ndarray, tracks: list[np.ndarray]
    ) -> SignEvidence | None:
        fewest_views = 3 if len(tracks) >= _ENOUGH_TRACKS else 2
        rows, owners = _sample([track for track in tracks if len(track) >= fewest_views])
        return (
            SignEvidence(rig.take(rows), boxes[rows], priors[rows], owners) if len(rows) else None
        )

    def residuals(
        self, correction: Correction, noise: Noise, start: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        seen = Sightings.of(self.rig, self.boxes, self.priors, correction, noise)
        steps = _FIRST_FIT_STEPS if start is None else _REFIT_STEPS
        fit = fit_signs(seen, self.owners, start, steps, careful=True)
        return np.r_[fit.residuals.ravel(), fit.prior_residuals.ravel()], fit.signs


@dataclass(frozen=True)
class MarkingEvidence:
    rig: Rig
    hulls_px: np.ndarray
    ranges_m: np.ndarray
    spreads_m: np.ndarray
    owners: np.ndarray

    @staticmethod
    def of(
        rig: Rig, hulls_px: np.ndarray, views: MarkingViews, tracks: list[np.ndarray]
    ) -> MarkingEvidence | None:
        usable = views.whole & (views.ranges_m < _FURTHEST_MARKING_M)
        lengths_m = (views.high_m - views.low_m)[:, 1]
        slack = 1 if rig.mount.is_measured else _ASSUMED_PITCH_SLACK
        alike = []
        for track in (t[usable[t]] for t in tracks if usable[t].sum() > 1):
            # A view that lacks a thin tail is shorter than the rest, and its centre is off.
            shortfall_m = np.quantile(lengths_m[track], _USUAL_LENGTH_QUANTILE) - lengths_m[track]
            alike.append(
                track[np.abs(shortfall_m) < _LENGTH_SLACK_M + slack * views.spreads_m[track]]
            )
        rows, owners = _sample([track for track in alike if len(track) > 1])
        evidence = MarkingEvidence(
            rig.take(rows), hulls_px[rows], views.ranges_m[rows], views.spreads_m[rows], owners
        )
        return evidence if len(rows) else None

    def residuals(self, correction: Correction) -> np.ndarray:
        """How far each view's centre lies from the marking's, across and along the road."""
        look = self.rig.look(self.hulls_px, correction)
        road_m = on_road(look)
        centres = in_world(look, (road_m.min(axis=1) + road_m.max(axis=1))[:, None] / 2)[:, 0]
        along_m = self.spreads_m + _OUTLINE_SIGMA_M
        across_m = _OUTLINE_SIGMA_M + _ACROSS_SIGMA_PER_M * self.ranges_m
        weights = along_m**-2
        sums = np.stack([np.bincount(self.owners, weights * axis) for axis in centres.T], -1)
        means = sums / np.bincount(self.owners, weights)[:, None]
        off_m = np.einsum("ni,nij->nj", centres - means[self.owners], look.axes[:, :2, :2])
        return (off_m / np.c_[across_m, along_m]).ravel()


def prior_spreads(rig: Rig, given: Mount) -> np.ndarray:
    """The sigma of each value before any sighting. Zero holds it fixed."""
    spreads = _ASSUMED_SIGMAS._replace(log_focal=rig.lens.doubt)
    if rig.mount.doubt_deg is not None:
        spreads = spreads._replace(pitch_deg=rig.mount.doubt_deg, yaw_deg=rig.mount.doubt_deg)
    elif rig.lens.lens.projection == PANORAMA:
        spreads = spreads._replace(yaw_deg=_PANORAMA_YAW_SIGMA_DEG)
    if given.roll_deg is not None:
        spreads = spreads._replace(roll_deg=0.0)
    if rig.mount.height_m is not None:
        spreads = spreads._replace(log_height=_MEASURED_HEIGHT_SIGMA * (given.height_m is None))
    return np.array(spreads)


def calibrate(
    signs: SignEvidence | None,
    markings: MarkingEvidence | None,
    start: Correction,
    spreads: np.ndarray,
    noise: Noise,
    try_lag: bool,
) -> tuple[Correction, np.ndarray]:
    """The best correction, and the standard deviation that remains in each of its values."""
    if not signs and not markings:
        return start, spreads
    problem = _Problem(signs, markings, noise)
    values, cost, remaining = problem.solve(np.array(start._replace(lag_s=0.0)), spreads)
    if try_lag:
        trials = [
            values + np.eye(len(values))[_LAG] * lag_s for lag_s in (*_LAGS_TRIED_S, start.lag_s)
        ]
        first = min(trials, key=lambda trial: robust_cost(problem.residuals(trial)[0]).sum())
        lagged, lagged_cost, doubts = problem.solve(first, spreads + np.eye(len(values))[_LAG])
        clear = abs(lagged[_LAG]) > max(_LAG_SIGMAS * doubts[_LAG], _LEAST_LAG_S)
        if clear and cost - lagged_cost > max(_LAG_GAIN, _LAG_SHARE * cost):
            values, remaining = lagged, doubts
    return Correction(*values.tolist()), remaining


def measure_noise(signs: SignEvidence, correction: Correction, noise: Noise) -> Noise:
    """The unsteadiness that the sightings really show."""
    count, sign_count = len(signs.owners), signs.owners[-1] + 1
    if count < _VIEWS_FOR_NOISE * sign_count + _SPARE_VIEWS:
        return noise
    for _ in range(2):
        residuals = signs.residuals(correction, noise, None)[0][: 3 * count].reshape(-1, 3)
        sigmas = np.quantile(np.abs(residuals), _NOISE_QUANTILE, axis=0) / _SIGMAS_AT_THAT_QUANTILE
        sigmas /= np.sqrt(1 - _VIEWS_USED_UP * sign_count / count)
        across, up = _SLOW_ERROR_FACTOR * sigmas[:2]
        noise = noise.scaled(
            np.clip(across, *np.divide(_HEADING_NOISE_DEG, noise.heading_deg)),
            np.clip(up, *np.divide(_PITCH_NOISE_DEG, noise.pitch_deg)),
        )
    return noise


@dataclass(frozen=True)
class _Problem:
    signs: SignEvidence | None
    markings: MarkingEvidence | None
    noise: Noise

    def residuals(
        self, values: np.ndarray, start: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        correction = Correction(*values.tolist())
        of_signs, placed = (
            self.signs.residuals(correction, self.noise, start)
            if self.signs
            else (np.empty(0), None)
        )
        return np.r_[of_signs, self.markings.residuals(correction) if self.markings else []], placed

    def solve(
        self, values: np.ndarray, spreads: np.ndarray
    ) -> tuple[np.ndarray, float, np.ndarray]:
        free = np.flatnonzero(spreads)
        values, remaining = values.copy(), spreads.copy()
        for _ in range(_MOST_STEPS):
            _, placed = self.residuals(values)
            here = self.residuals(values, placed)[0]
            nudged = [
                self.residuals(values + np.eye(len(values))[i] * _NUDGES[i], placed)[0]
                for i in free
            ]
            jacobian = (np.array(nudged) - here) / _NUDGES[free, None]
            weighted = jacobian * robust_weights(here)
            covariance = np.linalg.inv(weighted @ jacobian.T + np.diag(spreads[free] ** -2.0))
            move = -covariance @ (weighted @ here + values[free] / spreads[free] ** 2)
            values[free] += np.clip(move, -spreads[free], spreads[free])
            remaining[free] = np.sqrt(np.diag(covariance))
            if (np.abs(move) < _SETTLED_SIGMAS * remaining[free]).all():
                break
        cost = robust_cost(self.residuals(values)[0]).sum() + np.sum(
            (values[free] / spreads[free]) ** 2
        )
        return values, float(cost), remaining


def _sample(tracks: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Enough views of enough assets, from all along the drive, and the asset of each."""

    def thinned(count: int, most: int) -> np.ndarray:
        return np.linspace(0, count - 1, min(count, most)).round().astype(int)

    tracks = sorted(tracks, key=min)
    chosen = [
        tracks[i][thinned(len(tracks[i]), _MOST_VIEWS)] for i in thinned(len(tracks), _MOST_TRACKS)
    ]
    owners = np.repeat(np.arange(len(chosen)), [len(rows) for rows in chosen])
    return np.concatenate([np.empty(0, int), *chosen]), owners
