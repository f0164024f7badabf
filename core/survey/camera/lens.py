"""Pixels to directions and back. Camera axes: x right, y down, z forward."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.polynomial.polynomial import polyval

PINHOLE = "pinhole"
FISHEYE = "fisheye"
PANORAMA = "panorama"


@dataclass(frozen=True)
class Lens:
    """A lens for one picture size. Pixel (0, 0) is the picture's top left corner.

    `distortion` holds the even-power coefficients of OpenCV's radial or fisheye model.
    `superview` marks GoPro's uneven sideways stretch, applied on top of the lens.
    """

    projection: str
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    superview: bool = False

    @staticmethod
    def from_hfov(hfov_deg: float, width: int, height: int, projection: str = PINHOLE) -> Lens:
        half = np.radians(hfov_deg) / 2
        focal = float(width / 2 / (np.tan(half) if projection == PINHOLE else half))
        return Lens(projection, width, height, focal, focal, width / 2, height / 2)

    @property
    def hfov_deg(self) -> float:
        if self.projection == PANORAMA:
            return 360.0
        edges = self.rays(np.array([[0, self.cy], [self.width, self.cy]]))
        return float(np.degrees(np.ptp(np.arctan2(edges[:, 0], edges[:, 2]))))

    def resized(self, width: int, height: int) -> Lens:
        """The same lens at another resolution. Another aspect is taken as a centred crop."""
        if (width > height) != (self.width > self.height) and width != height:
            turned = Lens(
                self.projection, self.height, self.width,
                self.fy, self.fx, self.cy, self.cx, self.distortion,
            )  # fmt: skip
            return turned.resized(width, height) if self.width != self.height else turned
        scale = width / self.width
        return replace(
            self,
            width=width,
            height=height,
            fx=self.fx * scale,
            fy=self.fy * scale,
            cx=self.cx * scale,
            cy=height / 2 + (self.cy - self.height / 2) * scale,
        )

    def zoomed(self, factor: float) -> Lens:
        return replace(self, fx=self.fx * factor, fy=self.fy * factor)

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Unit directions (..., 3) through pixels (..., 2)."""
        u, v = pixels[..., 0], pixels[..., 1]
        if self.superview:
            u = np.interp(u / self.width, _SEEN, _UNSTRETCHED_X) * self.width
            v = np.interp(v / self.height, _SEEN, _UNSTRETCHED_Y) * self.height
        x, y = (u - self.cx) / self.fx, (v - self.cy) / self.fy
        if self.projection == PANORAMA:
            return np.stack([np.cos(y) * np.sin(x), np.sin(y), np.cos(y) * np.cos(x)], -1)
        angles, radii = self._profile
        radius = np.maximum(np.hypot(x, y), 1e-12)
        angle = np.interp(radius, radii, angles)
        across = np.sin(angle) / radius
        return np.stack([x * across, y * across, np.cos(angle)], -1)

    def pixels(self, rays: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) of directions (..., 3); NaN where the lens cannot look."""
        x, y, z = rays[..., 0], rays[..., 1], rays[..., 2]
        if self.projection == PANORAMA:
            x, y = np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))
        else:
            angles, radii = self._profile
            across = np.maximum(np.hypot(x, y), 1e-12)
            scale = np.interp(np.arctan2(across, z), angles, radii, right=np.nan) / across
            x, y = x * scale, y * scale
        u, v = x * self.fx + self.cx, y * self.fy + self.cy
        if self.superview:
            u = np.interp(u / self.width, _UNSTRETCHED_X, _SEEN) * self.width
            v = np.interp(v / self.height, _UNSTRETCHED_Y, _SEEN) * self.height
        return np.stack([u, v], -1)

    def shows(self, pixels: np.ndarray, margin_px: float | np.ndarray = 0.0) -> np.ndarray:
        """Which pixels lie inside the picture by at least a margin."""
        far = np.array([self.width, self.height]) - margin_px
        return np.all((pixels >= margin_px) & (pixels <= far), axis=-1)

    @cached_property
    def _profile(self) -> tuple[np.ndarray, np.ndarray]:
        """Radius against angle from the axis, as a table that can be read both ways."""
        is_pinhole = self.projection == PINHOLE
        angles = np.linspace(0, np.radians(85 if is_pinhole else 110), 2048)
        ideal = np.tan(angles) if is_pinhole else angles
        radii = ideal * polyval(ideal**2, (1.0, *self.distortion))
        # A fitted polynomial folds back outside the calibrated field.
        folds = np.flatnonzero(np.diff(radii) <= 0)
        end = folds[0] + 1 if len(folds) else len(radii)
        return angles[:end], radii[:end]


# SuperView's stretch, as measured by the Gyroflow project, in shares of the picture.
_OFF_CENTRE = np.linspace(-0.9, 0.9, 721)
_SEEN = _OFF_CENTRE + 0.5
_UNSTRETCHED_X = _OFF_CENTRE * (1 - 0.45 * abs(_OFF_CENTRE))
_UNSTRETCHED_X = 0.5 + _UNSTRETCHED_X * (0.93458 + 0.16883 * abs(_UNSTRETCHED_X))
_UNSTRETCHED_Y = 0.5 + _OFF_CENTRE * (0.93458 + 0.13084 * abs(_OFF_CENTRE))
