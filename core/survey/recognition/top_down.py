"""The road seen from above, at a fixed scale, which is where markings are segmented."""

from __future__ import annotations

import cv2
import numpy as np

from ..camera.lens import PANORAMA
from ..camera.mount import Camera

# Cameras resolve the road far better across than along, and markings are drawn stretched along
# it, so a pixel is twice as long as it is wide.
PIXEL_M = np.array([0.032, 0.064])
COLUMNS, ROWS = 512, 384
FAR_M = 25.0
_STRIDE_PX = 32


def view_to_road(view_px: np.ndarray) -> np.ndarray:
    """Metres right of and away from the camera, for pixels of the whole view."""
    return (view_px - (COLUMNS / 2, 0)) * PIXEL_M * (1, -1) + (0, FAR_M)


def road_to_view(road_m: np.ndarray) -> np.ndarray:
    return (road_m - (0, FAR_M)) * (1, -1) / PIXEL_M + (COLUMNS / 2, 0)


class TopDownView:
    """Warps one camera's pictures. The view is cut down to the road that the camera sees."""

    def __init__(self, camera: Camera, backwards: bool = False) -> None:
        self.camera = camera
        self._sign = -1 if backwards else 1
        grid = np.stack(np.meshgrid(np.arange(COLUMNS), np.arange(ROWS)), -1) + 0.5
        source_px = camera.road_to_pixels(self._sign * view_to_road(grid))
        seen = camera.lens.shows(source_px)
        rows, columns = (_span(np.count_nonzero(seen, axis)) for axis in (1, 0))
        self.seen = seen[rows, columns]
        self._origin_px = np.array([columns.start, rows.start])
        self._map = np.where(seen[..., None], source_px - 0.5, -9)[rows, columns].astype("f4")

    @staticmethod
    def all_for(camera: Camera) -> list[TopDownView]:
        both_ways = camera.lens.projection == PANORAMA
        ways = (False, True) if both_ways else (camera.looks_back,)
        views = [TopDownView(camera, backwards) for backwards in ways]
        return [view for view in views if view.seen.any()]

    def warp(self, picture: np.ndarray) -> np.ndarray:
        return cv2.remap(picture, self._map, None, cv2.INTER_LINEAR)

    def shows(self, view_px: np.ndarray) -> np.ndarray:
        pixels = np.floor(view_px).astype(int)
        nearest = np.clip(pixels, 0, np.array(self.seen.shape[::-1]) - 1)
        return (pixels == nearest).all(axis=-1) & self.seen[nearest[..., 1], nearest[..., 0]]

    def to_road(self, view_px: np.ndarray) -> np.ndarray:
        """Metres right of and away from the camera, looking the way that the view does."""
        return view_to_road(view_px + self._origin_px)

    def to_source(self, view_px: np.ndarray) -> np.ndarray:
        return self.camera.road_to_pixels(self._sign * self.to_road(view_px))

    def from_source(self, source_px: np.ndarray) -> np.ndarray:
        return road_to_view(self._sign * self.camera.pixels_to_road(source_px)) - self._origin_px


def _span(seen: np.ndarray) -> slice:
    """The stretch that holds every non-zero, widened to whole strides of the network."""
    at = np.flatnonzero(seen) // _STRIDE_PX
    return slice(at[0] * _STRIDE_PX, (at[-1] + 1) * _STRIDE_PX) if len(at) else slice(0, 0)
