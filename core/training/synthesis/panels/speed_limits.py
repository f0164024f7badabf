"""Speed limits: discs, rectangles, lit displays and zones."""

from __future__ import annotations

import numpy as np

from ..effects import Rng, pick
from ..sign_faces import BLACK, RED, WHITE, YELLOW, Colour, Face
from .canvas import ORANGE, Area, Canvas
from .digits import road_digits
from .words import phrase

_LIMIT = "regulatory--maximum-speed-limit"
_SPEEDS_KMH = (5, 15, 25, 45, *range(10, 131, 10), *range(30, 91, 10), 30, 50, 60, 80)
_SPEEDS_MPH = (*range(5, 86, 5), 25, 25, 30, 35, 35, 45, 55)
_LED_RED = (50, 50, 255)


def disc(rng: Rng) -> Face:
    canvas = Canvas(rng, 1, rng.random() < 0.25)
    speed = pick(rng, _SPEEDS_KMH)
    area = canvas.area
    if rng.random() < 0.5:
        canvas.ellipse(area, WHITE)
        area = area.shrunk(rng.uniform(2, 5))
    _ringed(canvas, area, speed, pick(rng, [WHITE] * 7 + [YELLOW]))
    return canvas.face("prohibition", f"{_LIMIT}-{speed}")


def rectangle(rng: Rng) -> Face:
    canvas = Canvas(rng, rng.uniform(0.72, 0.82), highway=True)
    room = canvas.plate(WHITE, BLACK)
    country = pick(rng, ["US", "US", "Canada", "Australia"])
    speed = pick(rng, _SPEEDS_MPH if country == "US" else _SPEEDS_KMH)
    if country == "Australia":
        _ringed(canvas, room.fitting(), speed, WHITE)
    elif country == "Canada":
        canvas.write("MAXIMUM", room.part(0, 0.08, 1, 0.24), BLACK)
        _number(canvas, room.part(0.05, 0.36, 0.95, 0.78), speed, BLACK)
        canvas.write(phrase(rng, "km/h|"), room.part(0, 0.85, 1, 0.97), BLACK)
    else:
        canvas.write_lines(["SPEED", "LIMIT"], room.part(0.03, 0.01, 0.97, 0.48), BLACK)
        _number(canvas, room.part(0.07, 0.54, 0.93, 0.95), speed, BLACK)
    return canvas.face("prohibition", f"{_LIMIT}-{speed}")


def lit_display(rng: Rng) -> Face:
    canvas = Canvas(rng, rng.uniform(0.85, 1.05))
    speed = pick(rng, _SPEEDS_KMH)
    canvas.rectangle(canvas.area, BLACK, pick(rng, [0, 8]))
    ring = canvas.area.shrunk(rng.uniform(6, 18)).fitting()
    canvas.ellipse(ring, _LED_RED)
    canvas.ellipse(ring.shrunk(rng.uniform(7, 15)), BLACK)
    ink = pick(rng, [WHITE, WHITE, WHITE, YELLOW, ORANGE])
    _number(canvas, ring.middle(0.62, 0.4), speed, ink)
    # The dark grid between the diodes.
    pitch_px = int(rng.integers(4, 7))
    colours = canvas.picture[..., :3]
    for gaps in (colours[::pitch_px], colours[:, ::pitch_px]):
        np.minimum(gaps, 40, out=gaps)
    return canvas.face("prohibition", f"{_LIMIT}-led-{speed}")


def zone(rng: Rng) -> Face:
    canvas = Canvas(rng, pick(rng, [1, 1, 0.77, 0.7]))
    ground = pick(rng, [WHITE] * 9 + [YELLOW])
    room = canvas.plate(ground, pick(rng, [BLACK, BLACK, RED]))
    if rng.random() < 0.5:
        word = room.part(0.08, 0.03, 0.92, 0.2)
        ring = room.part(0, 0.26, 1, 1)
    else:
        word = room.part(0.08, 0.8, 0.92, 0.97)
        ring = room.part(0, 0, 1, 0.75)
    canvas.write(phrase(rng, "ZONE|ZONE|ZONE|ZONA|Zone|zona|AREA"), word, BLACK, widest=1.2)
    _ringed(canvas, ring.fitting(), pick(rng, [10, 20, 20, 30, 30, 30, 30, 40]), ground)
    return canvas.face("prohibition", "regulatory--speed-limit-zone")


def _ringed(canvas: Canvas, area: Area, speed: int, ground: Colour) -> None:
    canvas.ellipse(area, RED)
    inner = area.shrunk(area.width * canvas.rng.uniform(0.085, 0.135))
    canvas.ellipse(inner, ground)
    height_share = canvas.rng.uniform(0.44, 0.52 if speed >= 100 else 0.6)
    # The corners of the number stay inside the ring.
    width_share = (0.95**2 - height_share**2) ** 0.5
    _number(canvas, inner.middle(width_share, height_share), speed, BLACK)


def _number(canvas: Canvas, area: Area, speed: int, ink: Colour) -> None:
    if canvas.rng.random() < 0.45:
        cover = road_digits(canvas.rng, speed)
    else:
        cover = canvas.typeface.render(str(speed))[0]
    aspect = max(cover.shape[1] / len(cover), 0.55 * len(str(speed)))
    canvas.stamp(cover, area.middle(min(1, aspect * area.height / area.width), 1), ink)
