"""Arrows, route shields and pictograms."""

from __future__ import annotations

import numpy as np

from ..effects import pick
from ..sign_faces import BLACK, BLUE, RED, WHITE, YELLOW, Colour
from .canvas import GREEN, Area, Canvas, arc
from .words import phrase, route_number

# Headings run clockwise from straight ahead.
AHEAD_DEG = 0
RIGHT_DEG = 90
DOWN_DEG = 180
LEFT_DEG = -90
_SHIELD = [(0.5, 0), (0.68, 0.07), (0.88, 0), (1, 0.25), (0.97, 0.58), (0.8, 0.85), (0.5, 1)]
# Polygons and wheel centres in a unit square.
_VEHICLES = (
    (
        [(0, 0.25), (0.68, 0.25), (0.68, 0.62), (0.72, 0.62), (0.72, 0.36), (0.9, 0.36), (1, 0.52)],
        (0.2, 0.82),
    ),
    ([(0, 0.52), (0.15, 0.48), (0.28, 0.32), (0.62, 0.32), (0.76, 0.48), (1, 0.54)], (0.22, 0.78)),
    ([(0, 0.3), (0.94, 0.3), (1, 0.45)], (0.22, 0.76)),
)


def arrow(canvas: Canvas, area: Area, heading_deg: float, ink: Colour, bold: bool = False) -> None:
    """A straight arrow that fills the area."""
    rng = canvas.rng
    sideways = abs(heading_deg) == RIGHT_DEG
    length_px, breadth_px = (area.width, area.height) if sideways else (area.height, area.width)
    if heading_deg % RIGHT_DEG:
        length_px = min(area.width, area.height) * 1.1
    breadth_px = min(breadth_px, length_px * rng.uniform(0.65, 0.9))
    head_px = min(breadth_px * rng.uniform(0.65, 1), length_px * 0.6)
    shaft_px = breadth_px * (rng.uniform(0.36, 0.5) if bold else rng.uniform(0.22, 0.38))
    barb_px = head_px * pick(rng, [0, 0, 0.12, 0.3])
    tip_px = -length_px / 2
    half = np.array(
        [
            (0, tip_px),
            (breadth_px / 2, tip_px + head_px),
            (shaft_px / 2, tip_px + head_px - barb_px),
            (shaft_px / 2, length_px / 2),
        ]
    )
    outline = np.vstack([half, half[::-1] * (-1, 1)])
    turn = np.radians(heading_deg)
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    canvas.polygon(outline @ rotation + area.points([(0.5, 0.5)]), ink)


def lane_arrow(canvas: Canvas, area: Area, ink: Colour) -> None:
    """An arrow that goes ahead, turns, or forks to do both."""
    area = area.fitting(min(area.width / area.height, 0.8))
    kind = pick(canvas.rng, ["ahead", "turn", "turn", "fork"])
    if kind == "ahead":
        arrow(canvas, area.middle(0.65, 1), AHEAD_DEG, ink)
        return
    mirrored = canvas.rng.random() < 0.5
    y = 0.25 if kind == "turn" else 0.55
    bend = np.vstack([[(0.25, 0.94)], arc(0.6, y + 0.25, 0.35, 0.25, 180, 270)])
    canvas.stroke(area.points(bend, mirrored), ink, area.width * 0.17)
    canvas.polygon(area.points([(0.6, y - 0.2), (1, y), (0.6, y + 0.2)], mirrored), ink)
    if kind == "fork":
        canvas.stroke(area.points([(0.25, 0.94), (0.25, 0.3)], mirrored), ink, area.width * 0.17)
        canvas.polygon(area.points([(0, 0.3), (0.25, 0), (0.5, 0.3)], mirrored), ink)


def shield(canvas: Canvas, area: Area) -> None:
    """A North American route shield."""
    area = area.fitting(1.1)
    outline = np.vstack([_SHIELD, np.array(_SHIELD)[::-1] * (-1, 1) + (1, 0)])
    kind = pick(canvas.rng, ["interstate", "interstate", "national", "round", "square"])
    if kind == "round":
        canvas.ellipse(area, WHITE)
    elif kind == "square":
        canvas.rectangle(area, WHITE, area.height * 0.1)
    else:
        canvas.polygon(area.points(outline), WHITE)
    if kind == "interstate":
        inner = area.middle(0.9, 0.9)
        canvas.polygon(inner.points(np.maximum(outline, (0, 0.29))), BLUE)
        canvas.polygon(inner.points(np.minimum(outline, (1, 0.24))), RED)
    ink = WHITE if kind == "interstate" else BLACK
    canvas.write(route_number(canvas.rng), area.part(0.17, 0.33, 0.83, 0.74), ink)


def route_tag(canvas: Canvas, area: Area) -> None:
    """A European road number on its coloured patch."""
    rng = canvas.rng
    paints = [(RED, WHITE), (YELLOW, BLACK), (GREEN, WHITE), (BLUE, WHITE), (WHITE, BLACK)]
    ground, ink = pick(rng, paints)
    area = area.fitting(rng.uniform(1.5, 2.2))
    canvas.rectangle(area, ink, 3)
    canvas.rectangle(area.shrunk(1), ground, 3)
    text = phrase(rng, "A |D |N |E |B|M|SS |") + route_number(rng)
    canvas.write(text, area.middle(0.82, 0.62), ink)


def pictogram(canvas: Canvas, area: Area, ink: Colour) -> None:
    """A vehicle, a bicycle, a walker or a building."""
    area = area.fitting()
    kind = pick(canvas.rng, ["vehicle", "vehicle", "bicycle", "walker", "building"])
    if kind == "vehicle":
        roof, axles = pick(canvas.rng, _VEHICLES)
        canvas.polygon(area.points([*roof, (1, 0.68), (0, 0.68)]), ink)
        for x in axles:
            canvas.ellipse(area.part(x - 0.1, 0.6, x + 0.1, 0.8), ink)
    elif kind == "bicycle":
        for x in (0.2, 0.8):
            canvas.stroke(area.points(arc(x, 0.62, 0.18, 0.18, 0, 360)), ink, area.width / 25)
        frame = [(0.5, 0.62), (0.2, 0.62), (0.38, 0.34), (0.5, 0.62), (0.7, 0.3), (0.8, 0.62)]
        canvas.stroke(area.points(frame), ink, area.width / 25)
    elif kind == "walker":
        walker(canvas, area, ink)
    else:
        walls = [(0.1, 0.9), (0.1, 0.35), (0.25, 0.05), (0.4, 0.35), (0.4, 0.5), (0.8, 0.5)]
        canvas.polygon(area.points([*walls, (0.92, 0.65), (0.92, 0.9)]), ink)


def walker(canvas: Canvas, area: Area, ink: Colour, stride: float = 0.2) -> None:
    canvas.ellipse(area.part(0.41, 0.02, 0.59, 0.2), ink)
    canvas.stroke(area.points([(0.5, 0.3), (0.5, 0.55)]), ink, area.width * 0.16)
    for joint_y, end_y in ((0.25, 0.55), (0.5, 0.94)):
        limbs = [(0.5 - stride, end_y), (0.5, joint_y), (0.5 + stride, end_y)]
        canvas.stroke(area.points(limbs), ink, area.width * 0.09)


def struck_letter(canvas: Canvas, area: Area, letter: str) -> None:
    area = area.fitting()
    canvas.ellipse(area, RED)
    canvas.ellipse(area.middle(0.8, 0.8), WHITE)
    canvas.write(letter, area.middle(0.5, 0.55), BLACK, widest=1.2)
    canvas.stroke(area.points([(0.2, 0.2), (0.8, 0.8)]), RED, area.width * 0.08)
