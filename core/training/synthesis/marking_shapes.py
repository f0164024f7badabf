"""Road markings as polygons in metres: x to the driver's right, y away from the driver.

Proportions are drawn at random from ranges that span the Italian, German, French, British and
US patterns, because worn paint and a tilted camera blur the differences between them anyway.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely
from shapely import LineString, Point, Polygon, affinity, box
from shapely.geometry.base import BaseGeometry

from ...common.classes import BOX_JUNCTION, CYCLE, DIAMOND, LEVEL_CROSSING, NUMBER, OTHER, WORD
from .effects import Rng, log_uniform, pick
from .lettering import fitted, lettering

_WORDS = (
    "SLOW BUS TAXI ONLY AHEAD SCHOOL XING PED KEEP CLEAR LANE BIKE YIELD SIGNAL SPEED HUMP BUMP "
    "ZONE ZONA SCUOLA ECOLE ARAF EXIT NO ENTRY TURN LEFT RIGHT CAR POOL FIRE TRAM ALT SOS SHOP "
    "PAYANT LOOK WAIT HERE M1 A40 B12 N7 P A STAY SPOT TOLL"
).split()
_TYPE_DRAW = (*[WORD] * 6, *[NUMBER] * 6, DIAMOND, LEVEL_CROSSING, *[CYCLE] * 3, BOX_JUNCTION)


@dataclass(frozen=True)
class Marking:
    asset_class: str
    paint: BaseGeometry
    outline: BaseGeometry  # follows an arrow's paint; goes round a word or a row of stripes
    telltale: BaseGeometry  # the part without which the class cannot be told
    kind: str = ""  # one of MARKING_TYPES, for class `other`

    def moved(self, x_m: float, y_m: float, turn_deg: float = 0.0) -> Marking:
        """Turned clockwise about the origin, then shifted."""
        cos, sin = np.cos(np.radians(turn_deg)), np.sin(np.radians(turn_deg))
        paint, outline, telltale = (
            affinity.affine_transform(shape, [cos, sin, -sin, cos, x_m, y_m])
            for shape in (self.paint, self.outline, self.telltale)
        )
        return Marking(self.asset_class, paint, outline, telltale, self.kind)


def draw_marking(rng: Rng, asset_class: str) -> Marking:
    """A marking of the class, centred on the origin."""
    kind = ""
    if asset_class.startswith("arrow"):
        paint, telltale = _arrow(rng, "straight" in asset_class, asset_class != "arrow_straight")
        if asset_class.endswith("left"):
            paint, telltale = _mirrored(paint), _mirrored(telltale)
        outline = max(shapely.get_parts(paint.buffer(0.01, 1)), key=lambda part: part.area)
        if rng.random() < 0.1:
            paint = _stencilled(rng, paint)
    elif asset_class == OTHER:
        kind = pick(rng, _TYPE_DRAW)
        paint = _OTHER_PAINTS[kind](rng)
        outline = telltale = paint.convex_hull
    else:
        paint = {
            "stop": lambda rng: _word(rng, "STOP"),
            "give_way": _triangle,
            "give_way_triangles": _teeth,
            "pedestrian_crossing": _crossing,
        }[asset_class](rng)
        outline = telltale = paint.convex_hull
    centre = outline.envelope.centroid
    return Marking(asset_class, paint, outline, telltale, kind).moved(-centre.x, -centre.y)


def _mirrored(shape: BaseGeometry) -> BaseGeometry:
    return affinity.scale(shape, -1, 1, origin=(0, 0))


def _arrow(rng: Rng, straight: bool, turning: bool) -> tuple[BaseGeometry, BaseGeometry]:
    """An arrow that goes straight on, turns right, or both; and its heads."""
    u = rng.uniform
    length = pick(rng, [u(1.8, 3), u(3, 6), u(4, 6), u(4, 6), u(5, 9)])
    curved = turning and rng.random() < 0.4
    if curved:
        length = u(3, 6.5) if straight else pick(rng, [u(1.7, 3), u(2.2, 3), u(3, 7.5)])
    shaft = u(0.2, 0.34) if curved or rng.random() < 0.3 else u(0.1, 0.22)
    parts, heads, fork = [], [], length
    if straight:
        head_length = min(length * u(0.22, 0.5), 2.8)
        half, base = shaft / 2 + u(0.16, 0.45), length - head_length
        barb = head_length * u(0, 0.15) * (rng.random() < 0.25)
        heads.append(Polygon([(0, length), (half, base - barb), (0, base), (-half, base - barb)]))
        tail, neck = shaft / 2 * u(0.9, 1.3), shaft / 2 * u(0.75, 1)
        parts.append(Polygon([(-tail, 0), (tail, 0), (neck, base + 0.1), (-neck, base + 0.1)]))
        fork = base + head_length * u(-0.15, 0.2)
    if turning:
        branch, head = (_curved_turn if curved else _angled_turn)(rng, fork, shaft)
        parts.append(branch)
        heads.append(head)
    return shapely.union_all(parts + heads), shapely.union_all(heads)


def _angled_turn(rng: Rng, length: float, shaft: float) -> tuple[BaseGeometry, BaseGeometry]:
    """The European turn: a long flat head beside the shaft, on a slanted or rounded neck."""
    u = rng.uniform
    head_length = min(length * u(0.33, 0.68), 3.2)
    base_x, reach = shaft / 2 + u(0.15, 0.6), u(0.28, 0.65)
    middle = length - head_length / 2
    tip_y = middle + head_length * u(-0.1, 0.25)
    lean = u(-0.25, 0.05) * (rng.random() < 0.3)
    head = Polygon(
        [(base_x + lean, length), (base_x + reach, tip_y), (base_x - lean, length - head_length)]
    )
    neck = head_length * u(0.2, 0.42)
    rise = min(pick(rng, [u(0, 0.3), u(0.3, 1.1), u(0.3, 1.1)]), middle - neck / 2 - 0.1)
    along = np.linspace(0, 1, 8)
    xs = -shaft / 2 + along * (base_x + shaft / 2 + 0.06)
    ys = middle - rise * (1 - along) ** pick(rng, [1, 1, 2, 3])
    upper, lower = np.stack([xs, ys + neck / 2], 1), np.stack([xs, ys - neck / 2], 1)
    stem = box(-shaft / 2, 0, shaft / 2, middle - rise + neck / 2)
    return shapely.union_all([stem, Polygon([*upper, *lower[::-1]])]), head


def _curved_turn(rng: Rng, length: float, shaft: float) -> tuple[BaseGeometry, BaseGeometry]:
    """The American turn: the shaft bends into a broad head that points sideways and ahead."""
    u = rng.uniform
    stretch = u(1.2, 2.2)  # drawn round, then lengthened
    height, angle = length / stretch, np.radians(u(45, 90))
    head_length, half = u(0.55, 1.0), min(u(0.36, 0.62), height * 0.42)
    ahead = np.array([np.sin(angle), np.cos(angle)])
    across = np.array([ahead[1], -ahead[0]]) * half
    base = np.array([u(0.5, 1.15), height - max(half * ahead[0], head_length * ahead[1])])
    bend = np.array([0, max(base[1] - base[0] / np.tan(angle), base[1] * 0.4)])
    start = np.array([0, max(bend[1] - u(0.4, 1.2), 0.02)])
    t = np.linspace(0, 1, 9)[:, None]
    spine = (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * base
    branch = LineString([(0, 0), *spine, base + ahead * 0.15]).buffer(shaft / 2, cap_style="flat")
    barb = ahead * u(0, 0.15)
    head = Polygon([base + across - barb, base + ahead * head_length, base - across - barb, base])
    return (
        affinity.scale(branch, 1, stretch, origin=(0, 0)),
        affinity.scale(head, 1, stretch, origin=(0, 0)),
    )


def _word(rng: Rng, text: str) -> BaseGeometry:
    u = rng.uniform
    ink = lettering(text, u(0.18, 0.33), u(0.08, 0.2), u(0.18, 0.5), u(0.1, 0.5))
    width = min(len(text) * u(0.42, 0.85), u(2.6, 3.6))
    ink = fitted(ink, 0, 0, width, pick(rng, [u(1.1, 2), u(1.6, 2.9), u(2.2, 2.8), u(2.5, 4.5)]))
    return _stencilled(rng, ink) if rng.random() < 0.25 else ink


def _stencilled(rng: Rng, paint: BaseGeometry) -> BaseGeometry:
    """With the thin gaps that a stencil's bridges leave."""
    x0, y0, x1, y1 = paint.bounds
    gaps = [box(x0, y, x1, y + rng.uniform(0.04, 0.12)) for y in rng.uniform(y0, y1, 2)]
    gaps += [box(x, y0, x + 0.04, y1) for x in rng.uniform(x0, x1, rng.integers(4))]
    return paint.difference(shapely.union_all(gaps))


def _triangle(rng: Rng) -> BaseGeometry:
    width = rng.uniform(0.9, 2.2)
    length, side = np.clip(width * rng.uniform(1.8, 3.4), 1.8, 6.5), rng.uniform(0.09, 0.2)
    outer = Polygon([(0, 0), (width / 2, length), (-width / 2, length)])
    if rng.random() < 0.12:
        return outer
    bar = box(-width, length * (1 - rng.uniform(0.06, 0.22)), width, length)
    return outer.difference(outer.buffer(-side, join_style="mitre").difference(bar))


def _teeth(rng: Rng) -> BaseGeometry:
    width = rng.uniform(0.35, 0.7)
    length, pitch = width * rng.uniform(1, 1.8), width * rng.uniform(1.05, 1.9)
    count = max(3, int(rng.uniform(2.4, pick(rng, [3.8, 3.8, 7.5])) / pitch))
    tooth = Polygon([(0, 0), (width / 2, length), (-width / 2, length)])
    return shapely.union_all([affinity.translate(tooth, i * pitch) for i in range(count)])


def _crossing(rng: Rng) -> BaseGeometry:
    u = rng.uniform
    stripe, length = u(0.33, 0.7), pick(rng, [u(1.8, 3), u(2.4, 4.2), u(3, 6)])
    pitch = stripe * u(1.75, 2.7)
    count = max(4, int(u(3.5, 14) / pitch))
    parts = [box(i * pitch, 0, i * pitch + stripe, length) for i in range(count)]
    if rng.random() < 0.12:  # a ladder
        parts += [box(0, y, parts[-1].bounds[2], y + 0.25) for y in (-0.25, length)]
    return affinity.skew(shapely.union_all(parts), ys=u(-20, 20) * (rng.random() < 0.3))


def _number(rng: Rng) -> BaseGeometry:
    u = rng.uniform
    if rng.random() < 0.8:
        return _word(rng, str(rng.integers(2, 20) * 5))
    ring = Point(0, 0).buffer(1, 8).exterior.buffer(u(0.05, 0.1))
    number = fitted(lettering(str(rng.integers(2, 8) * 10)), -0.6, -0.55, 1.2, 1.1)
    return fitted(ring.union(number), 0, 0, u(1.4, 2.6), u(2.5, 6))


def _diamond(rng: Rng) -> BaseGeometry:
    diamond = Polygon([(0, -2), (0.6, 0), (0, 2), (-0.6, 0)])
    hollow = diamond.difference(diamond.buffer(-rng.uniform(0.1, 0.2)))
    return fitted(hollow, 0, 0, rng.uniform(0.7, 1.6), rng.uniform(2, 5))


def _level_crossing(rng: Rng) -> BaseGeometry:
    """An X, with or without its letters."""
    u = rng.uniform
    cross = shapely.MultiLineString([[(0, 0), (1, 1)], [(0, 1), (1, 0)]]).buffer(u(0.04, 0.09))
    letters = [fitted(lettering("R"), x, 0.33, 0.2, 0.33) for x in (-0.03, 0.83)]
    paint = shapely.union_all([cross, *letters[: pick(rng, [0, 2, 2])]])
    return fitted(paint, 0, 0, u(1.8, 3), u(4, 7))


def _box_junction(rng: Rng) -> BaseGeometry:
    u = rng.uniform
    width, length, step, half_line = u(3, 8), u(4, 12), u(1.5, 3.5), u(0.05, 0.08)
    area = box(0, 0, width, length)
    bars = [
        [(0, y), (width, y + rise)]
        for y in np.arange(-width, length + width, step)
        for rise in (width, -width)
    ]
    mesh = shapely.MultiLineString(bars).buffer(half_line, 1).intersection(area)
    return mesh.union(area.exterior.buffer(half_line, 1))


def _cycle(rng: Rng) -> BaseGeometry:
    u = rng.uniform
    wheels = [Point(x, 0).buffer(0.32, 5).exterior for x in (0, 1.05)]
    frame = LineString([(0, 0), (0.3, 0.55), (0.85, 0.55), (0.45, 0), (0, 0)])
    bicycle = shapely.union_all([*wheels, frame, LineString([(1.05, 0), (0.8, 0.75)])])
    paint = bicycle.buffer(u(0.03, 0.07), 2)
    if rng.random() < 0.4:  # with a rider
        paint = paint.union(LineString([(0.45, 0.2), (0.4, 0.8), (0.65, 1.25)]).buffer(0.11, 2))
    paint = affinity.rotate(paint, pick(rng, [0, 0, 90]))
    return fitted(paint, 0, 0, u(0.8, 1.6), log_uniform(rng, 1.1, 3))


_OTHER_PAINTS = {
    WORD: lambda rng: _word(rng, pick(rng, _WORDS)),
    NUMBER: _number,
    DIAMOND: _diamond,
    LEVEL_CROSSING: _level_crossing,
    BOX_JUNCTION: _box_junction,
    CYCLE: _cycle,
}
