"""Labels for the horizon model: the point where a street's edges meet, where that is clear."""

from __future__ import annotations

import cv2
import numpy as np

from ...core.base.video.photos import resize

_WORKING_WIDTH_PX = 640
_SHORTEST_PX = 18
_SLOPES_DEG = (7, 75)  # level and upright edges mostly do not run along the street
_TOLERANCE_DEG = 1.2
_GUESSES = 400
_FLANK_EDGES = 3
_LEAST_FLANK_PX = 110  # of edge, from the left and from the right, below the point
_LEAST_SHARE = 0.3  # of all slanting edge


def horizon_share(picture: np.ndarray) -> float | None:
    """From the top, as a share of the height."""
    grey = cv2.cvtColor(resize(picture, _WORKING_WIDTH_PX / picture.shape[1]), cv2.COLOR_BGR2GRAY)
    edges = _slanting_edges(grey)
    if len(edges) < 2 * _FLANK_EDGES:
        return None
    middles, spans = edges.mean(axis=1), edges[:, 1] - edges[:, 0]
    lengths_px = np.hypot(*spans.T)
    normals = spans[:, ::-1] * (1, -1) / lengths_px[:, None]
    offsets = np.sum(normals * middles, axis=1)

    def agreement(points: np.ndarray) -> np.ndarray:
        distances = np.linalg.norm(points[:, None] - middles, axis=2)
        off_deg = np.degrees((points @ normals.T - offsets) / distances)
        return np.exp(-0.5 * (off_deg / _TOLERANCE_DEG) ** 2) * (distances > lengths_px / 2)

    chances = lengths_px / lengths_px.sum()
    pairs = np.random.default_rng(0).choice(len(edges), (_GUESSES, 2), p=chances)
    pairs = pairs[np.abs(np.linalg.det(normals[pairs])) > 0.1]
    if not len(pairs):
        return None
    guesses = np.linalg.solve(normals[pairs], offsets[pairs, None])[..., 0]
    point = guesses[np.argmax(agreement(guesses) @ lengths_px)]
    for _ in range(3):
        support = agreement(point[None])[0] * lengths_px
        weights = np.sqrt(support) / np.linalg.norm(point - middles, axis=1)
        point = np.linalg.lstsq(normals * weights[:, None], offsets * weights)[0]
    below, left = middles[:, 1] > point[1], middles[:, 0] < point[0]
    flanks_px = (support[below & left].sum(), support[below & ~left].sum())
    is_clear = min(flanks_px) > _LEAST_FLANK_PX and support.sum() > _LEAST_SHARE * lengths_px.sum()
    return float(point[1] / len(grey)) if is_clear else None


def _slanting_edges(grey: np.ndarray) -> np.ndarray:
    """Each as its two ends."""
    found = cv2.createLineSegmentDetector().detect(grey)[0]
    edges = np.zeros((0, 2, 2)) if found is None else found.reshape(-1, 2, 2).astype(float)
    across_px, down_px = np.abs(edges[:, 1] - edges[:, 0]).T
    slopes_deg = np.degrees(np.arctan2(down_px, across_px))
    slanting = (slopes_deg > _SLOPES_DEG[0]) & (slopes_deg < _SLOPES_DEG[1])
    return edges[slanting & (np.hypot(across_px, down_px) > _SHORTEST_PX)]
