"""Chevrons at bends, and the striped boards that mark obstacles."""

from __future__ import annotations

import numpy as np

from ..effects import Rng, pick
from ..sign_faces import BLACK, BLUE, RED, WHITE, YELLOW, Face
from .canvas import LIME, ORANGE, Canvas, fill

_CHEVRON_PAINTS = (
    [(WHITE, RED), (RED, WHITE), (YELLOW, BLACK), (BLUE, WHITE), (BLACK, WHITE)] * 2
) + [(YELLOW, BLACK), (BLACK, YELLOW), (YELLOW, RED), (LIME, BLACK)]
_STRIPE_PAINTS = [(WHITE, RED), (YELLOW, BLACK)] * 3 + [
    (WHITE, ORANGE),
    (WHITE, BLACK),
    (WHITE, BLUE),
]


def chevrons(rng: Rng) -> Face:
    count = pick(rng, [1, 1, 1, 2, 3, 4, 5])
    canvas = Canvas(rng, count * rng.uniform(0.75, 1.05))
    ground, ink = pick(rng, _CHEVRON_PAINTS)
    leftwards = rng.random() < 0.5
    canvas.rectangle(canvas.area, ground, pick(rng, [0, 5, 10]))
    breadth = rng.uniform(0.36, 0.52)
    back = [(0, 1), (1 - breadth, 0.5), (0, 0)]
    outline = [*back, (breadth, 0), (1, 0.5), (breadth, 1)]
    width_share = rng.uniform(0.72, 0.95)
    for cell in canvas.area.shrunk(pick(rng, [1, 5, 9])).columns(count):
        canvas.polygon(cell.middle(width_share, 1).points(outline, leftwards), ink)
    return canvas.face("other", f"complementary--chevron-{'left' if leftwards else 'right'}")


def obstacle_marker(rng: Rng) -> Face:
    aspect = pick(rng, [0.25, 0.25, 0.33, 0.33, 0.5, 4]) * rng.uniform(0.9, 1.1)
    canvas = Canvas(rng, aspect)
    ground, ink = pick(rng, _STRIPE_PAINTS)
    canvas.rectangle(canvas.area, ground, pick(rng, [0, 5]))
    room = canvas.area.shrunk(pick(rng, [1, 3]))
    width_px = round(room.width)
    height_px = round(room.height)
    period_px = min(width_px, height_px) * rng.uniform(0.8, 1.5)
    # Stripes slope to the side on which to pass, or to both from the middle.
    shapes: list[tuple[float, float, float]] = [(0, 0.5, 1), (1, 0.5, 0)]
    if aspect < 1:
        shapes += [(0.5, 0, 0.5)]
    drops_px = np.array(pick(rng, shapes)) * width_px * rng.uniform(0.8, 1.1)
    edge = np.column_stack([(0, width_px / 2, width_px), drops_px])
    stencil = np.zeros((height_px, width_px), np.uint8)
    for y_px in np.arange(-drops_px.max() - rng.uniform(0, period_px), height_px, period_px):
        stripe = np.vstack([edge, edge[::-1] + (0, period_px / 2)])
        fill(stencil, stripe + (0, y_px), (255, 255, 255))
    canvas.stamp(stencil, room, ink)
    return canvas.face("other", "complementary--obstacle-delineator")
