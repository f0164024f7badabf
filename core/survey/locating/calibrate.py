"""Corrects the camera so that the views of each asset agree with one another."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...common.camera_settings import Settings
from ..camera.lens import PANORAMA
from .marking_views import MarkingViews, in_world, on_road
from .rig import Correction, Rig
from .sign_fit import Noise, Sightings, fit_signs, robust_cost

_MOST_TRACKS, _MOST_VIEWS = 80, 10
_NUDGES = np.array(Correction(0.02, 0.02, 0.02, 1e-3, 1e-3, 2e-3, 0.01, 0.02))
_LAG = Correction._fields.index("lag_s")
_LAGS_TRIED_S = np.arange(-2.4, 2.5, 0.3)
# A lag moves every asset along the road, so it is applied only on strong evidence.
_LAG_GAIN, _LAG_SHARE, _LAG_SIGMAS = 25.0, 0.2, 4.0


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
        rows, owners = _sample(
            [track for track in tracks if len(track) > 2 or len(tracks) < 20 and len(track) > 1]
        )
        return (
            SignEvidence(rig.take(rows), boxes[rows], priors[rows], owners) if len(rows) else None
        )

    def residuals(
        self, correction: Correction, noise: Noise, start: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        seen = Sightings.of(self.rig, self.boxes, self.priors, correction, noise)
        fit = fit_signs(seen, self.owners, start, 10 if start is None else 2, careful=True)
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
        usable = views.whole & (views.ranges_m < 18)
        lengths_m = (views.high_m - views.low_m)[:, 1]
        # Under a pitch that is only assumed, far views are stretched by more than a nod explains.
        alike, slack = [], 1 if "doubt_deg" in rig.mount else 5
        for track in (t[usable[t]] for t in tracks if usable[t].sum() > 1):
            # A view that lacks a thin tail is shorter than the rest, and its centre is off.
            shortfall_m = np.quantile(lengths_m[track], 0.6) - lengths_m[track]
            alike.append(track[np.abs(shortfall_m) < 0.2 + slack * views.spreads_m[track]])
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
        weights = (self.spreads_m + 0.1) ** -2
        sums = np.stack([np.bincount(self.owners, weights * axis) for axis in centres.T], -1)
        means = sums / np.bincount(self.owners, weights)[:, None]
        off_m = np.einsum("ni,nij->nj", centres - means[self.owners], look.axes[:, :2, :2])
        return (off_m / np.c_[0.1 + 0.012 * self.ranges_m, self.spreads_m + 0.1]).ravel()


def prior_spreads(rig: Rig, given: Settings) -> np.ndarray:
    """How wrong each value may plausibly be. Zero holds it fixed."""
    measured, angle_deg = "doubt_deg" in rig.mount, rig.mount.get("doubt_deg", 4.0)
    panorama = rig.lens.lens.projection == PANORAMA
    return np.array(
        Correction(
            pitch_deg=angle_deg,
            yaw_deg=10 if panorama and not measured else angle_deg,
            roll_deg=0.0 if "roll_deg" in given else 1.0,
            log_focal=rig.lens.doubt,
            log_height=0.0 if "height_m" in given else 0.06 if "height_m" in rig.mount else 0.25,
            lever_m=0.7,
            padding_px=1.0,
        )
    )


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
        clear = abs(lagged[_LAG]) > max(_LAG_SIGMAS * doubts[_LAG], 0.08)
        if clear and cost - lagged_cost > max(_LAG_GAIN, _LAG_SHARE * cost):
            values, remaining = lagged, doubts
    return Correction(*values.tolist()), remaining


def measure_noise(signs: SignEvidence, correction: Correction, noise: Noise) -> Noise:
    """The unsteadiness that the sightings really show."""
    count, sign_count = len(signs.owners), signs.owners[-1] + 1
    if count < 4 * sign_count + 10:
        return noise
    for _ in range(2):
        residuals = signs.residuals(correction, noise, None)[0][: 3 * count].reshape(-1, 3)
        spreads = (
            np.quantile(np.abs(residuals), 0.8, axis=0)
            / 1.28
            / np.sqrt(1 - 1.5 * sign_count / count)
        )
        # Sightings follow one another too closely to show the slow part of the error.
        across, up = 1.5 * spreads[:2]
        noise = noise.scaled(
            np.clip(across, 0.15 / noise.heading_deg, 6 / noise.heading_deg),
            np.clip(up, 0.25 / noise.pitch_deg, 6 / noise.pitch_deg),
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
        for _ in range(6):
            _, placed = self.residuals(values)
            here = self.residuals(values, placed)[0]
            nudged = [
                self.residuals(values + np.eye(len(values))[i] * _NUDGES[i], placed)[0]
                for i in free
            ]
            slopes = (np.array(nudged) - here) / _NUDGES[free, None]
            weighted = slopes / (1 + (here / 2) ** 2)
            covariance = np.linalg.inv(weighted @ slopes.T + np.diag(spreads[free] ** -2.0))
            move = -covariance @ (weighted @ here + values[free] / spreads[free] ** 2)
            values[free] += np.clip(move, -spreads[free], spreads[free])
            remaining[free] = np.sqrt(np.diag(covariance))
            if (np.abs(move) < 0.2 * remaining[free]).all():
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
