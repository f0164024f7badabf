"""Fits many signs at once to their sightings.

A sighting gives three measurements: the bearing, the slope of the ray, and the panel's height
over its distance. A sign has four unknowns: its position and the log of its panel's height.

Most of the error in a vehicle's heading and pitch changes slowly, so it is the same in all of a
sign's sightings. A careful fit gives each sign two more unknowns for it.

The cost of a sign is the sum of its squared residuals in sigmas, softened by Cauchy's loss, plus a
Gaussian prior on its height. It is minimised by reweighted Gauss-Newton steps.
"""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from .rig import Correction, Rig

# Panel heights in metres, and the spread of their logs. They matter only when views are few.
_USUAL_HEIGHT = {"traffic_light": (0.9, 0.4), "other": (0.55, 0.6), "parking meter": (0.7, 0.7)}
_ORDINARY_HEIGHT = (0.65, 0.3)
_BOX_PX = 0.8  # the sigma of a box's centre
_BOX_HEIGHT_PX = 1.2  # and of its height
_EDGE_PX = 2
# Further sigmas, as shares of the box's height: for a whole box, and for one that the edge cuts.
_CENTRE_SHARES, _HEIGHT_SHARES = (0.025, 0.25), (0.05, 0.4)
_HEADING_LAG_M = 0.4  # by which a smoothed course may trail the true one in a bend
_LEAST_NOVELTY = 0.02
_SOFT_STEPS, _SOFTENING = 3, 4.0  # so many first steps, each this much softer than the next
_LONGEST_MOVE_SHARE = 0.5  # of the distance, in one step
_STEPS, _CAREFUL_STEPS = 8, 12
_CAUCHY_SIGMAS = 2.0
_SLOW_ERROR_RAD = np.radians([0.4, 0.7])  # heading, pitch
_INDEPENDENT_AFTER_M = 2.5


@dataclass(frozen=True)
class Noise:
    """How unsteady the vehicle's pose is from frame to frame."""

    heading_deg: float = 0.3
    pitch_deg: float = 0.5
    position_m: float = 0.06

    def scaled(self, across: float, up: float) -> Noise:
        return Noise(self.heading_deg * across, self.pitch_deg * up, self.position_m * across)


@dataclass(frozen=True)
class Sightings:
    origins_m: np.ndarray
    measured: np.ndarray  # bearing, slope, log(height / distance)
    variances: np.ndarray  # of those, apart from the position's share
    position_m: np.ndarray
    prior: np.ndarray  # mean and spread of the log height
    aspect: np.ndarray  # width over height as seen; NaN if cut by the picture's edge
    novelty: np.ndarray  # below 1 where frames are so close that their errors repeat

    @staticmethod
    def of(
        rig: Rig, boxes: np.ndarray, prior: np.ndarray, correction: Correction, noise: Noise
    ) -> Sightings:
        x0, y0, x1, y1 = (boxes + np.array([1, 1, -1, -1]) * correction.padding_px / 2).T
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        pixels = np.stack([x, y, x, y0, x, y1, x0, y, x1, y], -1).reshape(-1, 5, 2)
        look = rig.look(pixels, correction)
        rays = np.einsum("nij,npj->npi", look.axes, look.directions)
        bearings = np.arctan2(rays[..., 0], rays[..., 1])
        slopes = rays[..., 2] / np.maximum(np.hypot(rays[..., 0], rays[..., 1]), 1e-6)
        size = np.maximum(np.abs(slopes[:, 1] - slopes[:, 2]), 1e-4)
        cut = rig.on_edge(boxes.reshape(-1, 2, 2), _EDGE_PX).any(axis=1)
        # The centre of a box is less sure when the box is large, and far less when it is cut.
        box = (_BOX_PX / rig.focal_px) ** 2 + (np.choose(cut, _CENTRE_SHARES) * size) ** 2
        variances = np.c_[
            box + np.radians(noise.heading_deg) ** 2 + (_HEADING_LAG_M * look.curvature) ** 2,
            box + np.radians(noise.pitch_deg) ** 2,
            (_BOX_HEIGHT_PX / np.maximum(y1 - y0, 1)) ** 2 + np.choose(cut, _HEIGHT_SHARES) ** 2,
        ]
        aspect = np.where(cut, np.nan, np.abs(_wrapped(bearings[:, 4] - bearings[:, 3])) / size)
        measured = np.c_[bearings[:, 0], slopes[:, 0], np.log(size)]
        novelty = np.clip(rig.poses.steps_m[rig.frames] / _INDEPENDENT_AFTER_M, _LEAST_NOVELTY, 1)
        position_m = np.full(len(boxes), noise.position_m)
        return Sightings(look.origins_m, measured, variances, position_m, prior, aspect, novelty)

    def take(self, rows: np.ndarray) -> Sightings:
        return Sightings(*(getattr(self, field.name)[rows] for field in fields(self)))

    def guesses(self) -> np.ndarray:
        """The sign that each sighting alone suggests, from the usual size of its class."""
        bearing, slope, log_size = self.measured.T
        distance = np.exp(self.prior[:, 0] - log_size)[:, None]
        return np.c_[
            self.origins_m + distance * np.c_[np.sin(bearing), np.cos(bearing), slope],
            self.prior[:, 0],
        ]

    def misfit(self, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Against one sign each: residuals and their Jacobian in sigmas, and the distance."""
        dx, dy, dz = (signs[:, :3] - self.origins_m).T
        squared = np.maximum(dx**2 + dy**2, 0.01)
        distance = np.sqrt(squared)
        residuals = (
            self.measured - np.c_[np.arctan2(dx, dy), dz / distance, signs[:, 3] - np.log(distance)]
        )
        residuals[:, 0] = _wrapped(residuals[:, 0])
        jacobian = np.zeros((len(dx), 3, signs.shape[1]))
        if signs.shape[1] > 4:
            residuals[:, :2] -= signs[:, 4:]
            jacobian[:, 0, 4] = jacobian[:, 1, 5] = 1
        jacobian[:, 0, 0], jacobian[:, 0, 1] = dy / squared, -dx / squared
        jacobian[:, 2, 0], jacobian[:, 2, 1], jacobian[:, 2, 3] = -dx / squared, -dy / squared, 1
        jacobian[:, 1, :2] = jacobian[:, 2, :2] * (dz / distance)[:, None]
        jacobian[:, 1, 2] = 1 / distance
        sigmas = np.sqrt(self.variances + (self.position_m**2 / squared)[:, None])
        return residuals / sigmas, jacobian / sigmas[..., None], distance


@dataclass(frozen=True)
class Fit:
    signs: np.ndarray  # x, y, z, log height
    information: np.ndarray  # the inverse of their covariance
    costs: np.ndarray
    residuals: np.ndarray  # of each sighting, in sigmas
    prior_residuals: np.ndarray
    distances_m: np.ndarray  # of each sighting

    @property
    def covariances(self) -> np.ndarray:
        return np.linalg.inv(self.information)


def height_priors(classes: np.ndarray) -> np.ndarray:
    priors = np.array([_USUAL_HEIGHT.get(name, _ORDINARY_HEIGHT) for name in classes]).reshape(
        -1, 2
    )
    return np.c_[np.log(priors[:, 0]), priors[:, 1]]


def robust_cost(residuals: np.ndarray) -> np.ndarray:
    """The squared residual when small; a wild one counts for little more."""
    return _CAUCHY_SIGMAS**2 * np.log1p((residuals / _CAUCHY_SIGMAS) ** 2)


def robust_weights(residuals: np.ndarray) -> np.ndarray:
    """With these, a least-squares step lowers `robust_cost`."""
    return 1 / (1 + (residuals / _CAUCHY_SIGMAS) ** 2)


def fit_signs(
    seen: Sightings,
    owners: np.ndarray,
    start: np.ndarray | None = None,
    steps: int = _STEPS,
    careful: bool = False,
) -> Fit:
    """`owners` numbers the sign of each sighting: sorted, from 0, with none skipped."""
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    nearest = np.lexsort((-seen.measured[:, 2], owners))[firsts]
    means, spreads = np.hsplit(seen.prior[nearest], 2)
    signs = seen.take(nearest).guesses()
    weights = seen.novelty[:, None] if careful else np.ones((len(owners), 1))
    if careful:
        zeros = np.zeros((len(firsts), 2))
        means = np.c_[means, zeros]
        spreads = np.c_[spreads, zeros + _SLOW_ERROR_RAD]
        signs = np.c_[signs, zeros]
    signs = signs if start is None else start.copy()
    diagonal = np.arange(signs.shape[1])
    for step in range(steps + 1):
        residuals, jacobian, distances = seen.misfit(signs[owners])
        # The first steps weigh all sightings alike, so that a poor start cannot disown good ones.
        softness = _SOFTENING ** max(_SOFT_STEPS - step, 0) if start is None else 1
        weighted = jacobian * (weights * robust_weights(residuals / softness))[..., None]
        information = np.add.reduceat(weighted.swapaxes(1, 2) @ jacobian, firsts)
        information[:, diagonal, diagonal] += np.c_[np.full((len(firsts), 3), 1e-7), spreads**-2]
        off = (means - signs[:, 3:]) / spreads
        if step == steps:
            break
        pull = np.add.reduceat(np.einsum("nmk,nm->nk", weighted, residuals), firsts)
        pull[:, 3:] += off / spreads
        move = np.linalg.solve(information, pull[..., None])[..., 0]
        reach = _LONGEST_MOVE_SHARE * distances[nearest]
        signs += move * np.minimum(1, reach / np.maximum(np.hypot(*move[:, :2].T), 1e-9))[:, None]
    costs = np.add.reduceat((robust_cost(residuals) * weights).sum(axis=1), firsts) + np.sum(
        off**2, axis=1
    )
    return Fit(signs, information, costs, residuals, off, distances)


def fit_groups(seen: Sightings, members: list[np.ndarray], careful: bool = False) -> Fit:
    owners = np.repeat(np.arange(len(members)), [len(rows) for rows in members])
    return fit_signs(
        seen.take(np.concatenate(members)),
        owners,
        steps=_CAREFUL_STEPS if careful else _STEPS,
        careful=careful,
    )


def _wrapped(angle: np.ndarray) -> np.ndarray:
    return (angle + np.pi) % (2 * np.pi) - np.pi
