"""Pastes drawn faces into a photograph, in its light and as a camera would see them."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...base.video.photos import resize
from ...common.classes import TRAFFIC_LIGHT
from ...survey.recognition.boxes import longer_sides
from . import effects
from .effects import Rng, pick
from .panels import arrange, draw_support
from .sign_faces import Face


def random_look(rng: Rng, scene: np.ndarray) -> np.ndarray:
    """A colour matrix (4 x 4, on premultiplied BGRA) for signs in this scene's light."""
    u = rng.uniform
    ambient = np.array(cv2.mean(scene)[:3]) + 10
    backlit = rng.random() < 0.15
    light = u(0.15, 0.45) if backlit else np.clip(ambient.mean() / 135, 0.45, 1) * u(0.55, 1.25)
    tint = (ambient / ambient.mean()) ** u(0, 0.6) * np.exp(rng.normal(0, 0.05, 3))
    saturation, fade = u(0.55, 1.15), u(0, 0.3) * rng.random()
    mix = np.eye(3) * saturation + (1 - saturation) / 3 + rng.normal(0, 0.035, (3, 3))
    look = np.eye(4)
    look[:3, :3] = mix * (1 - fade) * (tint * light)[:, None]
    look[:3, 3] = fade * tint * max(light, 0.5) * 0.8
    return look


def random_pose(rng: Rng) -> np.ndarray:
    """How a face is squeezed, turned and sheared by being seen from the side (2 x 2)."""
    u = rng.uniform
    squeeze = pick(rng, [u(0.9, 1.05), u(0.8, 1), u(0.8, 1), u(0.55, 0.85), u(0.3, 0.7)])
    turn = rng.normal(0, pick(rng, [0.04, 0.04, 0.1]))  # wide lenses tilt what is near their edges
    shear = rng.normal(0, 0.02 + (1 - min(squeeze, 1)) * 0.35)
    return np.array([[squeeze, -turn], [turn + shear, 1]])


def paste_assembly(
    rng: Rng, scene: np.ndarray, faces: Sequence[Face], centre_px: np.ndarray, size_px: float
) -> np.ndarray:
    """Faces that share a support, and that support. Returns their boxes.

    The first face is at `centre_px`, and `size_px` is its longer side.
    """
    look, pose = random_look(rng, scene), random_pose(rng)
    frontal = arrange(rng, [face.picture.shape[1] / len(face.picture) for face in faces], size_px)
    centres = (frontal[:, :2] + frontal[:, 2:]) / 2
    placed = (centres - centres[0]) @ pose.T + centre_px
    halves = (frontal[:, 2:] - frontal[:, :2]) / 2 * np.diag(pose)
    whole = np.r_[(placed - halves).min(axis=0), (placed + halves).max(axis=0)]
    draw_support(rng, scene, whole, look)
    boxes = []
    for face, centre, side_px in zip(faces, placed, longer_sides(frontal), strict=True):
        # A lamp shines by its own light.
        own_look = np.eye(4) * rng.uniform(0.75, 1) if face.asset_class == TRAFFIC_LIGHT else look
        own_look[3, 3] = 1
        boxes.append(paste_face(rng, scene, face, tuple(centre), side_px, own_look, pose))
    return np.array(boxes)


def paste_face(
    rng: Rng,
    scene: np.ndarray,
    face: Face,
    centre_px: tuple[float, float],
    size_px: float,
    look: np.ndarray,
    pose: np.ndarray,
) -> np.ndarray:
    """Draw a face into the scene and return its box. `size_px` is its longer side, unturned."""
    u = rng.uniform
    picture = resize(face.picture, min(1, 1.4 * size_px / max(face.picture.shape[:2])))
    picture = _weathered(rng, _national_variant(rng, picture, face.asset_class), look)
    height, width = picture.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    scale = size_px / max(width, height)
    quad = (corners - (width / 2, height / 2)) @ pose.T * scale
    quad += rng.normal(0, min(width, height) * scale / 80, (4, 2))
    side = int(size_px * 1.5) + 6
    left, top = (np.array(centre_px) - side / 2).astype(int)
    quad = (quad + centre_px - (left, top)).astype(np.float32)
    patch = cv2.warpPerspective(picture, cv2.getPerspectiveTransform(corners, quad), (side, side))
    x, y, w, h = cv2.boundingRect((patch[..., 3] > 110).astype(np.uint8))
    patch = cv2.GaussianBlur(patch, (0, 0), u(0.3, 0.8 + min(size_px, 100) / 160))

    target = scene[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    patch = patch[max(-top, 0) :, max(-left, 0) :][: target.shape[0], : target.shape[1]]
    if target.size:
        cover = patch.astype(np.float32)
        if rng.random() < 0.12:  # leaves or a pole in front
            leaves = effects.blotches(rng, len(patch), patch.shape[1], max(size_px / u(2, 8), 2))
            cover *= np.clip((u(0.9, 1.5) - leaves) * 5, 0, 1)[..., None]
        target[:] = np.clip(target * (1 - cover[..., 3:] / 255) + cover[..., :3], 0, 255)
    return np.array([left + x, top + y, left + x + w, top + y + h], float)


def _national_variant(rng: Rng, picture: np.ndarray, asset_class: str) -> np.ndarray:
    """Several countries use a yellow ground, and many a white rim, which templates leave out."""
    if asset_class in ("danger", "prohibition", "give_way") and rng.random() < 0.15:
        picture = picture.copy()
        white = picture[..., :3].min(axis=-1)
        picture[..., 0] -= (white * rng.uniform(0.75, 1)).astype(np.uint8)
        picture[..., 1] -= (white * rng.uniform(0.1, 0.35)).astype(np.uint8)
    if asset_class != "traffic_light" and len(picture) > 28 and rng.random() < 0.35:
        rim = max(1, round(len(picture) * rng.uniform(0.01, 0.04)))
        picture = np.pad(picture, ((rim, rim), (rim, rim), (0, 0)))
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * rim + 1,) * 2)
        added = cv2.dilate(picture[..., 3], disc) - picture[..., 3]
        picture = cv2.add(picture, cv2.merge([added] * 4))
    return picture


def _weathered(rng: Rng, picture: np.ndarray, look: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    light = 1 + effects.blotches(rng, height, width, height / rng.uniform(0.7, 4)) * 0.07
    if rng.random() < 0.15:
        light *= effects.shadow(rng, height, width, max(height / 2, 4))
    factors = cv2.merge([light, light, light, np.ones_like(light)])
    picture = cv2.multiply(cv2.transform(picture, look), factors, dtype=cv2.CV_8U)
    if height > 30 and rng.random() < 0.1:  # a sticker
        x, y = int(width * rng.uniform(0.3, 0.6)), int(height * rng.uniform(0.3, 0.75))
        picture[y : y + height // 9, x : x + width // 6, :3] = rng.uniform(20, 220, 3)
    return picture
