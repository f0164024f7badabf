"""Training pictures for the sign models: real signs at many scales, and pasted faces."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..recognition.boxes import overlap_shares
from ..video.photos import resize
from . import effects
from .effects import Rng, log_uniform, pick
from .labels import IGNORE, Label, Photo
from .sign_faces import Face, draw_back, draw_lookalike
from .worded_faces import draw_advert

TILE_PX = 320
_SMALLEST_PX = 9


class FacePicker:
    """Draws faces so that rare classes are seen often and varied classes in their variety."""

    def __init__(self, faces: Sequence[Face]) -> None:
        self._faces = faces
        groups: dict[str, list[Face]] = defaultdict(list)
        for face in faces:
            groups[face.asset_class].append(face)
        self._groups = list(groups.values())
        weights = np.array([len(group) ** 0.3 for group in self._groups])
        self._weights = weights / weights.sum()
        rng = np.random.default_rng(0)
        self._lookalikes = [draw(rng) for draw in (draw_lookalike, draw_advert) for _ in range(300)]

    def sign(self, rng: Rng) -> Face:
        return pick(rng, self._groups[rng.choice(len(self._groups), p=self._weights)])

    def distractor(self, rng: Rng) -> Face:
        if rng.random() < 0.35:
            return draw_back(rng, pick(rng, self._faces))
        return pick(rng, self._lookalikes)


class SignScenes:
    """Makes square tiles with their boxes."""

    def __init__(self, photos: Sequence[Photo], faces: Sequence[Face]) -> None:
        self._photos = photos
        self._real = [
            (p, label) for p in photos for label in p.labels if label.asset_class != IGNORE
        ]
        classes = [label.asset_class for _, label in self._real]
        counts = Counter(classes)
        self._cumulative = np.cumsum([counts[name] ** -0.4 for name in classes])
        self._faces = FacePicker(faces)

    def __call__(self, rng: Rng) -> tuple[np.ndarray, list[Label]]:
        if self._real and rng.random() < 0.55:
            draw = np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1])
            photo, label = self._real[draw]
            box = label.box
            size_px = max(box[2:] - box[:2])
            scale = min(_random_size(rng) / size_px, 2.5)
            slack = max(TILE_PX / scale - size_px, 0) * 0.45
            centre = (box[:2] + box[2:]) / 2 + rng.uniform(-slack, slack, 2)
            tile, labels = _window(rng, photo, scale, centre)
        else:
            tile, labels = _window(rng, pick(rng, self._photos), log_uniform(rng, 0.5, 2))
        if min(tile.shape[:2]) < TILE_PX:
            tile, labels = self._inset(rng, tile, labels)
        if rng.random() < 0.3:
            tile = cv2.flip(tile, 1)
            labels = [label.moved((TILE_PX, 0), np.array([-1, 1])) for label in labels]
        labels = _visible(labels, tile)
        for _ in range(rng.integers(4)):
            self._paste_post(rng, tile, labels)
        return effects.degrade(rng, effects.relight(rng, tile, 0.9)), labels

    def _inset(
        self, rng: Rng, window: np.ndarray, labels: list[Label]
    ) -> tuple[np.ndarray, list[Label]]:
        """Set a small window on another photograph, or on the grey that pads real input."""
        x, y = rng.integers(TILE_PX - np.array(window.shape[1::-1]) + 1)
        place = np.array([[x, y, x + window.shape[1], y + window.shape[0]]])
        tile, behind = _window(rng, pick(rng, self._photos), log_uniform(rng, 0.8, 1.6))
        if min(tile.shape[:2]) < TILE_PX or rng.random() < 0.15:
            tile, behind = np.full((TILE_PX, TILE_PX, 3), 114, np.uint8), []
        behind = [
            replace(b, asset_class=IGNORE) if overlap_shares(b.box[None], place).any() else b
            for b in behind
        ]
        behind = _visible(behind, tile)
        labels = [label.moved((x, y)) for label in _visible(labels, window)]
        tile[y : y + window.shape[0], x : x + window.shape[1]] = window
        return tile, behind + labels

    def _paste_post(self, rng: Rng, tile: np.ndarray, labels: list[Label]) -> None:
        """One to three faces above each other, clear of the signs that are already there."""
        size_px = _random_size(rng)
        x, y = rng.uniform(0.25 * size_px, TILE_PX - 0.25 * size_px, 2)
        panels = pick(rng, [1, 1, 1, 2, 2, 3])
        room = np.array([x - size_px / 2, y - size_px / 2, x + size_px / 2, y + size_px * panels])
        taken = np.array([label.box for label in labels]).reshape(-1, 4)
        if overlap_shares(room[None], taken).max(initial=0) > 0.03:
            return
        look = random_look(rng, tile)
        draw_post(rng, tile, x, y, size_px)
        y -= size_px / 2
        for _ in range(panels):
            face = self._faces.distractor(rng) if rng.random() < 0.15 else self._faces.sign(rng)
            height_px = size_px * min(1, face.picture.shape[0] / face.picture.shape[1])
            box = paste_face(rng, tile, face, (x, y + height_px / 2), size_px, look)
            y += height_px * rng.uniform(1, 1.15)
            if face.asset_class:
                labels += _visible([Label(face.asset_class, box.reshape(2, 2))], tile)


def _random_size(rng: Rng) -> float:
    return log_uniform(rng, *pick(rng, [(11, 32), (14, 64), (20, 100), (20, 100), (60, 300)]))


def _window(
    rng: Rng, photo: Photo, scale: float, centre: np.ndarray | None = None
) -> tuple[np.ndarray, list[Label]]:
    picture = photo.read()
    size = np.array(picture.shape[1::-1])
    squeeze = pick(rng, [1, rng.uniform(0.7, 1.2)])
    span = np.minimum(np.ceil((TILE_PX + 2) / scale / np.array([squeeze, 1])).astype(int), size)
    centre = rng.uniform(0, size) if centre is None else centre
    x, y = corner = np.clip(centre - span / 2, 0, size - span).astype(int)
    window = resize(picture[y : y + span[1], x : x + span[0]], scale)
    window = cv2.resize(window, (max(round(window.shape[1] * squeeze), 1), len(window)))
    scales = window.shape[1::-1] / span
    labels = [label.moved(-corner * scales, scales) for label in photo.labels]
    return window[:TILE_PX, :TILE_PX].copy(), labels


def _visible(labels: list[Label], tile: np.ndarray) -> list[Label]:
    """The labels worth learning. Doubtful regions are wiped, so they are not learnt either."""
    kept, doubtful = [], []
    for label in labels:
        box = label.box
        inside = np.clip(box, 0, np.tile(tile.shape[1::-1], 2))
        share = np.prod(inside[2:] - inside[:2]) / max(np.prod(box[2:] - box[:2]), 1)
        if label.asset_class == IGNORE:
            doubtful.append(inside)
        elif share > 0.45 and max(inside[2:] - inside[:2]) >= _SMALLEST_PX:
            kept.append(replace(label, points=inside.reshape(2, 2)))
    for box in doubtful:
        x0, y0, x1, y1 = box.round().astype(int)
        if x1 > x0 and y1 > y0:
            around = tile[max(y0 - 6, 0) : y1 + 6, max(x0 - 6, 0) : x1 + 6]
            tile[y0:y1, x0:x1] = np.median(around[[0, -1]], axis=(0, 1))
    return kept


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


def draw_post(rng: Rng, scene: np.ndarray, x: float, y: float, size_px: float) -> None:
    if rng.random() < 0.8:
        foot = (int(x + rng.normal(0, 0.08) * size_px), int(y + size_px * rng.uniform(2, 6)))
        thickness = max(1, round(size_px * rng.uniform(0.06, 0.13)))
        cv2.line(scene, (int(x), int(y)), foot, [rng.uniform(25, 175)] * 3, thickness, cv2.LINE_AA)


def paste_face(
    rng: Rng,
    scene: np.ndarray,
    face: Face,
    centre_px: tuple[float, float],
    size_px: float,
    look: np.ndarray,
) -> np.ndarray:
    """Draw a face into the scene, in perspective, and return its box."""
    u = rng.uniform
    picture = resize(face.picture, min(1, 1.4 * size_px / max(face.picture.shape[:2])))
    picture = _weathered(rng, _national_variant(rng, picture, face.asset_class), look)
    height, width = picture.shape[:2]
    corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    squeeze = pick(rng, [u(0.9, 1.05), u(0.8, 1), u(0.8, 1), u(0.45, 0.85)])
    turn, shear = rng.normal(0, 0.055), rng.normal(0, 0.03 + (1 - min(squeeze, 1)) * 0.3)
    pose = np.array([[squeeze, -turn], [turn + shear, 1]]) * size_px / max(width, height)
    quad = (corners - (width / 2, height / 2)) @ pose.T + rng.normal(0, size_px / 80, (4, 2))
    side = int(size_px * 1.5) + 6
    left, top = (np.array(centre_px) - side / 2).astype(int)
    quad = (quad + centre_px - (left, top)).astype(np.float32)
    patch = cv2.warpPerspective(picture, cv2.getPerspectiveTransform(corners, quad), (side, side))
    x, y, w, h = cv2.boundingRect((patch[..., 3] > 110).astype(np.uint8))
    patch = cv2.GaussianBlur(patch, (0, 0), u(0.3, 0.8 + min(size_px, 100) / 120))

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
