"""Faces that carry words or numbers. Template sets hold one wording of each, or none."""

from __future__ import annotations

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from shapely import LineString, Point, Polygon, affinity, box
from shapely.geometry.base import BaseGeometry

from .effects import Rng, pick
from .lettering import fitted, lettering
from .sign_faces import BLACK, BLUE, DISC, RED, WHITE, YELLOW, Colour, Face, Layers, flatten

GREEN = (60, 120, 10)
_HOURS = (
    "8 AM TO 6 PM|MON THRU FRI|ANY TIME|TOW AWAY|EXCEPT SUNDAY|FIRE LANE|7AM 9AM|THIS SIDE|"
    "STREET CLEANING|LOADING ZONE|HERE TO CORNER"
).split("|")
_PLATES = (
    "RAPPEL|SAUF BUS|FREI|ANLIEGER|ECCETTO|7 18 H|100 M|50 M|300 M|2 KM|STOP 150 M|SAUF RIVERAINS|"
    "WERKTAGS|BEI NASSE|ALL WAY|ZONA"
).split("|")
_STREETS = ("MAIN ST", "VIA ROMA", "RUE DU PORT", "BAHNHOFSTR", "OAK AVE", "HIGH STREET", "5 AV")


def draw_worded(rng: Rng) -> Face:
    makers = (_speed, _speed, _speed, _us_speed, _size_limit, _parking_plate, _parking_plate)
    return pick(rng, [*makers, _parking_letter, _parking_letter, _plate, _street_name])(rng)


def draw_advert(rng: Rng) -> Face:
    """Shop signs, emblems and wheels, which share shapes and colours with signs but are none."""
    u, roll = rng.uniform, rng.random()
    if roll < 0.25:
        metal, tyre = (u(90, 220),) * 3, (u(10, 50),) * 3
        spoke = box(-u(0.04, 0.14), 0, 0.06, 0.66)
        turns = np.linspace(0, 360, rng.integers(5, 14), endpoint=False)
        layers: Layers = [(DISC, tyre), (DISC.buffer(-u(0.25, 0.35)), metal)]
        layers += [(DISC.buffer(-u(0.38, 0.5)), pick(rng, [tyre, (u(60, 140),) * 3]))]
        layers += [(affinity.rotate(spoke, turn, (0, 0)), metal) for turn in turns]
        return Face("", flatten([*layers, (DISC.buffer(-0.82), metal)]))
    # None is blue: from afar, that could not be told from a real sign.
    colour = pick(rng, [RED, GREEN, (u(0, 120), u(0, 255), u(100, 255))])
    ground, ink = rng.permutation([pick(rng, [WHITE, WHITE, YELLOW, BLACK]), colour])
    plate = DISC if roll < 0.6 else _plate_shape(pick(rng, [1, u(0.3, 3)]), 1)
    layers = [(plate, pick(rng, [tuple(ground), tuple(ink)]))]
    layers.append((plate.buffer(-u(0.03, 0.1)), tuple(ground)))
    x0, y0, x1, y1 = np.array(plate.bounds) * u(0.55, 0.8)
    for _ in range(rng.integers(3, 9)):  # strokes, as of an emblem or an unknown script
        stroke = LineString(u((x0, y0), (x1, y1), (rng.integers(2, 4), 2)))
        layers.append((stroke.buffer(u(0.02, 0.09), 2), tuple(ink)))
    return Face("", flatten(layers))


def _speed(rng: Rng) -> Face:
    u = rng.uniform
    speed = int(pick(rng, [5, 10, 20, 30, 30, 40, 50, 50, 60, 70, 80, 90, 100, 110, 120, 130]))
    width = (0.55, u(0.95, 1.15), u(1.15, 1.35))[len(str(speed)) - 1]
    if speed > 5 and rng.random() < 0.2:
        layers: Layers = [(DISC, BLACK), (DISC.buffer(-u(0.02, 0.05)), WHITE)]
        picture = _write(rng, flatten(layers), str(speed), (u(40, 140),) * 3, 0.5, width / 2, 0.42)
        for offset in pick(rng, [np.linspace(-14, 14, 5), np.linspace(-7, 7, 15)]):
            ends = [(round(x + offset), round(160 - x + offset)) for x in (28, 132)]
            cv2.line(picture, ends[0], ends[1], (*BLACK, 255), 2, cv2.LINE_AA)
        return Face("other", picture, f"regulatory--end-of-maximum-speed-limit-{speed}")
    picture = flatten([(DISC, RED), (DISC.buffer(-u(0.17, 0.27)), WHITE)])
    picture = _write(rng, picture, str(speed), BLACK, 0.5, width / 2, u(0.34, 0.44))
    return Face("prohibition", picture, f"regulatory--maximum-speed-limit-{speed}")


def _us_speed(rng: Rng) -> Face:
    speed = int(rng.integers(2, 16) * 5)
    picture = _blank(0.8, WHITE, BLACK)
    for text, y, height in (("SPEED", 0.18, 0.13), ("LIMIT", 0.38, 0.13), (str(speed), 0.7, 0.34)):
        picture = _write(rng, picture, text, BLACK, y, rng.uniform(0.62, 0.78), height)
    return Face("prohibition", picture, f"regulatory--maximum-speed-limit-{speed}")


def _size_limit(rng: Rng) -> Face:
    what = pick(rng, ["weight", "height", "width"])
    layers: Layers = [(DISC, RED), (DISC.buffer(-rng.uniform(0.17, 0.25)), WHITE)]
    if what == "weight":
        text = pick(rng, ["2", "3.5", "3,5", "5,5", "6", "7.5", "7,5", "12", "16", "19"]) + "t"
    else:
        text = f"{rng.uniform(1.8, 4.6):.1f}m".replace(".", pick(rng, ".,"))
        wedge = Polygon([(-0.2, 0.7), (0.2, 0.7), (0, 0.45)])
        turns = (0, 180) if what == "height" else (90, 270)
        layers += [(affinity.rotate(wedge, turn, (0, 0)), BLACK) for turn in turns]
    width, height = (0.42, 0.24) if what == "width" else (0.6, 0.3)
    picture = _write(rng, flatten(layers), text, BLACK, 0.5, width, height)
    return Face("prohibition", picture, f"regulatory--{what}-limit")


def _parking_plate(rng: Rng) -> Face:
    """North American plates: red forbids, green permits."""
    u, forbids = rng.uniform, rng.random() < 0.65
    ink, ground = (RED if forbids else GREEN), WHITE
    if forbids and rng.random() < 0.15:
        ink, ground = ground, ink
    picture = _blank(u(0.6, 0.8), ground, ink)
    verb = pick(rng, ["PARKING"] * 3 + ["STOPPING", "STANDING"]) if forbids else "PARKING"
    first = "NO" if forbids else pick(rng, ["2 HOUR", "1 HR", "30 MIN", "RESERVED", "PAY"])
    if forbids and rng.random() < 0.35:  # the struck P above the hours
        ring = DISC.difference(DISC.buffer(-0.17))
        struck = ring.union(LineString([(-0.65, 0.65), (0.65, -0.65)]).buffer(0.08))
        layers: Layers = [(box(-1, -1, 1, 1), WHITE), (_letter_p(rng, 0.8, 1.15), BLACK)]
        side, verb = int(picture.shape[1] * 0.62), "PARKING"
        left = (picture.shape[1] - side) // 2
        symbol = cv2.resize(flatten([*layers, (struck, RED)]), (side, side))
        picture[9 : 9 + side, left : left + side] = symbol
    else:
        picture = _write(rng, picture, first, ink, 0.18, u(0.4, 0.8), u(0.13, 0.2))
        picture = _write(rng, picture, verb, ink, 0.41, u(0.75, 0.85), u(0.11, 0.16))
    for y in np.linspace(0.62, 0.86, rng.integers(2, 4)):
        picture = _write(rng, picture, pick(rng, _HOURS), ink, y, u(0.6, 0.82), u(0.06, 0.09))
    if not forbids:
        return Face("parking", picture, "regulatory--parking-restrictions")
    kind = "parking" if verb == "PARKING" else "stopping"
    return Face("no_parking", picture, f"regulatory--no-{kind}")


def _parking_letter(rng: Rng) -> Face:
    u = rng.uniform
    ground, ink = pick(rng, [(BLUE, WHITE)] * 6 + [(WHITE, BLUE), (WHITE, GREEN), (BLACK, WHITE)])
    shape = pick(rng, [DISC, _plate_shape(1, 1), _plate_shape(1, 1), None, None])
    plate = shape or affinity.translate(_plate_shape(1, 1.45), 0, -0.45)
    layers: Layers = [(plate, pick(rng, [ground, ink])), (plate.buffer(-0.05), ground)]
    scale = u(0.8, 1.05)
    if rng.random() < 0.25:
        layers.append((Point(0, 0).buffer(0.82, 12).exterior.buffer(u(0.04, 0.08)), ink))
        scale = 0.72
    picture = flatten([*layers, (_letter_p(rng, scale * u(0.85, 1.1), scale * 1.4), ink)])
    if shape is None:
        text = pick(rng, ["PAY", "2 TIM", "PRIVAT", "BUS", "PAYANT", "200 M"])
        picture = _write(rng, picture, text, ink, 0.82, u(0.5, 0.8), u(0.08, 0.14))
    return Face("parking", picture, "information--parking")


def _plate(rng: Rng) -> Face:
    picture = _blank(rng.uniform(1.7, 3), pick(rng, [WHITE] * 5 + [YELLOW]), BLACK)
    rows = pick(rng, [(0.5,), (0.32, 0.7)])
    for y in rows:
        width, height = rng.uniform(0.55, 0.85), 0.5 / len(rows)
        picture = _write(rng, picture, pick(rng, _PLATES), BLACK, y, width, height)
    return Face("other", picture, "complementary--texts")


def _street_name(rng: Rng) -> Face:
    ground, ink = pick(rng, [(GREEN, WHITE), (BLUE, WHITE), (WHITE, BLACK)])
    picture = _blank(rng.uniform(3, 5), ground, ink)
    picture = _write(rng, picture, pick(rng, _STREETS), ink, 0.5, 0.85, rng.uniform(0.4, 0.6))
    return Face("other", picture, "information--street-name-one-line")


def _plate_shape(half_width: float, half_height: float) -> BaseGeometry:
    return box(-half_width, -half_height, half_width, half_height).buffer(-0.1).buffer(0.1, 3)


def _blank(aspect: float, ground: Colour, rim: Colour) -> np.ndarray:
    plate = _plate_shape(aspect, 1)
    return flatten([(plate, ground), (plate.buffer(-0.03), rim), (plate.buffer(-0.07), ground)])


def _letter_p(rng: Rng, width: float, height: float) -> BaseGeometry:
    ink = lettering("P", rng.uniform(0.2, 0.32), rng.uniform(0.13, 0.2), 0, 0.6)
    return fitted(ink, -width * 0.45, -height / 2, width, height)


def _write(
    rng: Rng, picture: np.ndarray, text: str, ink: Colour, y: float, width: float, height: float
) -> np.ndarray:
    """Centred text in one of two fonts. Places and sizes are shares of the face."""
    page = np.zeros((120, 60 * len(text) + 60), np.uint8)
    if rng.random() < 0.5:
        weight = int(rng.integers(1, 4))
        cv2.putText(page, text, (10, 85), cv2.FONT_HERSHEY_SIMPLEX, 2, 255, weight, cv2.LINE_AA)
        page = cv2.dilate(page, np.ones((weight, weight), np.uint8))
    else:
        sheet, font = Image.fromarray(page), ImageFont.load_default(64)
        ImageDraw.Draw(sheet).text((10, 10), text, 255, font, stroke_width=rng.uniform(0.5, 2.6))
        page = np.asarray(sheet)
    left, top, columns, rows = cv2.boundingRect(page)
    size = (round(width * picture.shape[1]), max(round(height * len(picture)), 3))
    cover = page[top : top + rows, left : left + columns]
    cover = cv2.resize(cover, size, interpolation=cv2.INTER_AREA)[..., None] / 255
    left, top = (picture.shape[1] - size[0]) // 2, round(y * len(picture) - size[1] / 2)
    target = picture[top : top + size[1], left : left + size[0], :3]
    target[:] = target * (1 - cover) + cover * ink
    return picture
