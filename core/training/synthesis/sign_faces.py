"""Sign faces drawn from scratch, and things that look like signs but are not."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from shapely import LineString, Point, Polygon, affinity, box
from shapely.geometry.base import BaseGeometry

from . import raster
from .effects import Rng, pick
from .lettering import fitted, lettering

FACE_PX = 160
Colour = tuple[float, ...]
Layers = list[tuple[BaseGeometry, Colour]]
RED, BLUE, YELLOW = (35, 28, 200), (165, 80, 15), (20, 195, 245)
WHITE, BLACK = (240, 240, 240), (25, 25, 25)
DISC, _SQUARE = Point(0, 0).buffer(1, 16), box(-0.9, -0.9, 0.9, 0.9).buffer(0.1, 3)
_TRIANGLE = Polygon([(-0.9, -0.6), (0.9, -0.6), (0, 0.96)]).buffer(0.1, 3)


@dataclass(frozen=True)
class Face:
    asset_class: str  # empty for something that is not a sign
    picture: np.ndarray  # BGRA with the colour multiplied by the opacity, cut to the face
    sign_type: str = ""


def draw_face(rng: Rng, asset_class: str) -> Face:
    """A Vienna-style face of the class."""
    if asset_class == "traffic_light":
        head = flatten(_signal_head(rng))
        # Japan and parts of North America hang the head on its side.
        return Face(asset_class, np.rot90(head, -1).copy() if rng.random() < 0.08 else head)
    if asset_class == "prohibition":
        speed = int(pick(rng, [20, 30, 30, 40, 50, 50, 60, 70, 80, 90, 100, 110, 120, 130]))
        digits = _text(rng, str(speed), 1.0 if speed < 100 else 1.2, rng.uniform(0.7, 0.85))
        layers: Layers = [
            (DISC, RED),
            (DISC.buffer(-rng.uniform(0.17, 0.26)), WHITE),
            (digits, BLACK),
        ]
        return Face(asset_class, flatten(layers), f"regulatory--maximum-speed-limit-{speed}")
    sign_type, layers = _fixed_faces(rng)[asset_class]
    return Face(asset_class, flatten(layers), sign_type)


def draw_back(rng: Rng, face: Face) -> Face:
    """The same plate from behind, with its post and brackets."""
    height, width = face.picture.shape[:2]
    grey = rng.uniform(30, 190)
    metal = np.full((height, width, 4), (*(grey * rng.uniform(0.95, 1.05, 3)), 255), np.float32)
    for y in rng.uniform(0.25, 0.75, 2) * height:
        metal[int(y) : int(y) + height // 18, width // 4 : -width // 4, :3] *= rng.uniform(0.5, 1.2)
    metal[:, int(width * 0.45) : int(width * 0.55), :3] *= rng.uniform(0.5, 1.2)
    return Face("", (metal * (face.picture[..., 3:] / 255)).astype(np.uint8))


def draw_lookalike(rng: Rng) -> Face:
    """A tail light, a logo or an advert."""
    u = rng.uniform
    if rng.random() < 0.4:
        lamp = affinity.scale(pick(rng, [DISC, _SQUARE]), u(0.5, 1.8), 1)
        body = tuple(u(10, 220) * u(0.7, 1.1, 3))
        glow = affinity.translate(affinity.scale(lamp, u(0.2, 0.6), u(0.2, 0.6)), *u(-0.3, 0.3, 2))
        layers: Layers = [(box(-2, -1.5, 2, 1.5).buffer(u(0, 1)), body), (lamp, RED)]
        return Face("", flatten([*layers, (glow, pick(rng, [(90, 140, 255), (15, 10, 110)]))]))
    plate = affinity.scale(pick(rng, [DISC, _SQUARE]), pick(rng, [1, u(1, 2)]), 1)
    layers = [(plate, tuple(u(0, 255, 3)))]
    for _ in range(rng.integers(1, 4)):
        blob = affinity.translate(affinity.scale(DISC, *u(0.2, 1, 2)), *u(-0.9, 0.9, 2))
        layers.append((blob.intersection(plate), tuple(u(0, 255, 3))))
    word = "".join(rng.choice(list("ABCDEFGHKLMNORSTUVW"), rng.integers(1, 7)))
    slanted = affinity.skew(_text(rng, word, u(0.9, 1.6), u(0.4, 0.9)), u(-5, 25))
    return Face("", flatten([*layers, (slanted, tuple(u(0, 255, 3)))]))


def _fixed_faces(rng: Rng) -> dict[str, tuple[str, Layers]]:
    turned = affinity.scale(_TRIANGLE, 1, -1, origin=(0, 0))
    corners = np.radians(22.5 + 45 * np.arange(8))
    octagon = Polygon(np.c_[np.cos(corners), np.sin(corners)] * 1.08)
    diamond = Polygon([(0, -1), (1, 0), (0, 1), (-1, 0)])
    arrow = box(-0.13, -0.7, 0.13, 0.2).union(Polygon([(-0.42, 0.15), (0.42, 0.15), (0, 0.78)]))
    warning = box(-0.06, -0.12, 0.06, 0.42).union(Point(0, -0.29).buffer(0.08))
    slash = LineString([(-0.62, 0.62), (0.62, -0.62)]).buffer(0.1)
    walker = shapely.MultiLineString(
        [[(0.25, -0.5), (0.03, -0.15), (-0.25, -0.5)], [(0.03, -0.15), (0, 0.15), (-0.2, -0.08)]]
    ).buffer(0.06)
    stripes = [box(x, -0.64, x + 0.14, -0.45) for x in (-0.55, -0.2, 0.08, 0.42)]
    walker = shapely.union_all([walker, Point(-0.02, 0.3).buffer(0.08), *stripes])
    dead_end = [(box(-0.16, -0.75, 0.16, 0.4), WHITE), (box(-0.5, 0.35, 0.5, 0.68), RED)]

    def rimmed(plate: BaseGeometry, colour: Colour, rim: float = 0.05) -> Layers:
        return [(plate, WHITE), (plate.buffer(-rim), colour)]

    return {
        "danger": (
            "warning--other-danger",
            [(_TRIANGLE, RED), (_TRIANGLE.buffer(-0.19), WHITE), (warning, BLACK)],
        ),
        "priority": ("regulatory--priority-road", rimmed(diamond, YELLOW, 0.25)),
        "mandatory": ("regulatory--go-straight", [*rimmed(DISC, BLUE), (arrow, WHITE)]),
        "stop": (
            "regulatory--stop",
            [*rimmed(octagon, RED, 0.07), (_text(rng, "STOP", 1.6, 0.68), WHITE)],
        ),
        "give_way": ("regulatory--yield", [(turned, RED), (turned.buffer(-0.2), WHITE)]),
        "no_parking": (
            "regulatory--no-parking",
            [(DISC, RED), (DISC.buffer(-0.22), BLUE), (slash, RED)],
        ),
        "no_entry": (
            "regulatory--no-entry",
            [*rimmed(DISC, RED, 0.03), (box(-0.75, -0.17, 0.75, 0.17), WHITE)],
        ),
        "pedestrian_crossing": (
            "information--pedestrians-crossing",
            [*rimmed(_SQUARE, BLUE), (fitted(_TRIANGLE, -0.82, -0.72, 1.64, 1.5), WHITE)]
            + [(walker, BLACK)],
        ),
        "parking": (
            "information--parking",
            [*rimmed(_SQUARE, BLUE), (_text(rng, "P", 0.9, 1.35), WHITE)],
        ),
        "other": ("information--dead-end", [*rimmed(_SQUARE, BLUE), *dead_end]),
    }


def _signal_head(rng: Rng) -> Layers:
    u = rng.uniform
    colours = [(u(20, 80), u(20, 80), 255), (30, 180, 255), (u(120, 240), 245, u(10, 90))]
    colours = colours[:: pick(rng, [1] * 7 + [2])]  # two lamps for pedestrians
    half, lit, top = u(0.32, 0.45), pick(rng, [0, 0, 1, 2, 2, -1]), 0.33 * len(colours) + 0.06
    dark = tuple(u(12, 65) * u(0.9, 1.1, 3))
    housing = box(-half, -top, half, top).buffer(-0.2).buffer(0.2, pick(rng, [1, 4]))
    body = pick(rng, [dark] * 7 + [(20, 140, 190), (120, 120, 120)])
    layers: Layers = []
    if rng.random() < 0.25:  # a backboard with a pale rim
        layers += [(housing.buffer(0.17), pick(rng, [WHITE, WHITE, YELLOW]))]
        layers += [(housing.buffer(0.11), dark)]
    layers.append((housing, body))
    aside = pick(rng, [0, u(-0.3, 0.3)])  # seen obliquely, the lamps and visors stand out
    for slot, colour in enumerate(colours):
        lamp = Point(aside * 0.6, top - 0.39 - 0.66 * slot).buffer(u(0.22, 0.26), 6)
        visor = affinity.translate(lamp.buffer(0.04), aside, u(0.02, 0.07))
        layers.append((visor, tuple(np.multiply(dark, pick(rng, [0.5, 0.5, u(1, 2.5)])))))
        unlit = tuple(np.add(dark, np.multiply(colour, u(0.02, 0.12))) + pick(rng, [0, u(0, 50)]))
        layers.append((lamp, colour if slot == lit else unlit))
        if slot == lit and rng.random() < 0.5:
            layers.append((lamp.buffer(-0.09), tuple(np.minimum(np.add(colour, 110), 255))))
    return layers


def _text(rng: Rng, text: str, width: float, height: float) -> BaseGeometry:
    u = rng.uniform
    ink = lettering(text, u(0.21, 0.3), u(0.12, 0.17), u(0.15, 0.28), u(0.35, 0.6))
    return fitted(ink, -width / 2, -height / 2, width, height)


def flatten(layers: Layers) -> np.ndarray:
    x0, y0, x1, y1 = shapely.total_bounds([shape for shape, _ in layers])
    scale = FACE_PX / max(x1 - x0, y1 - y0)
    width, height = round((x1 - x0) * scale), round((y1 - y0) * scale)
    canvas = np.zeros((height * 2, width * 2, 4), np.uint8)
    for shape, colour in layers:
        raster.fill(canvas, shape, (*colour, 255), lambda p: (p - (x0, y1)) * (2, -2) * scale)
    return cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)
