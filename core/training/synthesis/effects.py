"""What light, weather and a cheap camera do to a picture. Pictures are BGR."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

import cv2
import numpy as np

Rng = np.random.Generator
T = TypeVar("T")


def pick(rng: Rng, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def blotches(rng: Rng, height: int, width: int, size_px: float) -> np.ndarray:
    """Smooth noise of about unit spread whose features have the given size."""
    shape = (int(height / size_px) + 2, int(width / size_px) + 2)
    coarse = rng.standard_normal(shape, dtype=np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def shadow(rng: Rng, height: int, width: int, size_px: float) -> np.ndarray:
    """A light factor per pixel: the ragged shade of trees or the edge of a building."""
    field = blotches(rng, height, width, size_px * log_uniform(rng, 0.5, 4))
    field += blotches(rng, height, width, max(size_px / 5, 2)) * rng.uniform(0, 0.5)
    shaded = np.clip((field - rng.uniform(-0.3, 1)) * rng.uniform(1.5, 8), 0, 1)
    return 1 - shaded * np.float32(rng.uniform(0.2, 0.65))


def blend(picture: np.ndarray, over: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    opacity = np.ascontiguousarray(opacity, np.float32)
    return cv2.blendLinear(over, picture, opacity, 1 - opacity)


def relight(rng: Rng, picture: np.ndarray, strength: float = 1.0) -> np.ndarray:
    """Another exposure, contrast, white balance and saturation; now and then greyscale."""
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.25 * strength))
    gain = np.exp(rng.normal(-0.08, 0.28 * strength) + rng.normal(0, 0.06 * strength, 3))
    haze = rng.uniform(0, 0.25 * strength) if rng.random() < 0.25 else 0
    table = np.clip((levels * gain * (1 - haze) + haze * 0.7) * 255, 0, 255).astype(np.uint8)
    picture = cv2.LUT(picture, table[None])
    saturation = 0.0 if rng.random() < 0.12 * strength else rng.uniform(0.6, 1.3)
    return saturate(picture, saturation)


def saturate(picture: np.ndarray, saturation: float) -> np.ndarray:
    grey = np.tile([0.114, 0.587, 0.299], (3, 1))
    return cv2.transform(picture, np.eye(3) * saturation + grey * (1 - saturation))


def degrade(rng: Rng, picture: np.ndarray) -> np.ndarray:
    """Blur or sharpening, sensor noise and compression."""
    roll = rng.random()
    if roll < 0.25:
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.1))
    elif roll < 0.37:
        picture = cv2.blur(picture, pick(rng, [(3, 1), (5, 1), (1, 3), (3, 3)]))
    elif roll < 0.52:
        amount = rng.uniform(0.3, 1.3)
        soft = cv2.GaussianBlur(picture, (0, 0), 1.2)
        picture = cv2.addWeighted(picture, 1 + amount, soft, -amount, 0)
    elif roll < 0.64:  # the softness of cheap video, which has fewer real pixels than it stores
        shrink = rng.uniform(0.5, 0.8)
        small = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        picture = cv2.resize(small, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.5:
        picture = add_noise(rng, picture, rng.uniform(1, 7))
    if rng.random() < 0.5:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))]
        picture = np.asarray(cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], 1))
    return picture


def add_noise(rng: Rng, picture: np.ndarray, sigma: float) -> np.ndarray:
    bank = _noise_bank(1 << int(picture.size).bit_length())
    start = rng.integers(len(bank) - picture.size)
    noise = bank[start : start + picture.size].reshape(picture.shape)
    return cv2.addWeighted(picture, 1, noise, sigma / 32, -4 * sigma)


@cache
def _noise_bank(size: int) -> np.ndarray:
    """Drawing fresh noise for each picture would cost more than everything else here."""
    return np.clip(np.random.default_rng(0).normal(128, 32, 2 * size), 0, 255).astype(np.uint8)


def random_window(rng: Rng, picture: np.ndarray, width: int, height: int) -> np.ndarray:
    """Some part of a picture, at the given size."""
    zoom = max(width / picture.shape[1], height / picture.shape[0], log_uniform(rng, 0.4, 1.6))
    w, h = max(int(width / zoom), 1), max(int(height / zoom), 1)
    x, y = rng.integers(picture.shape[1] - w + 1), rng.integers(picture.shape[0] - h + 1)
    return cv2.resize(picture[y : y + h, x : x + w], (width, height))
