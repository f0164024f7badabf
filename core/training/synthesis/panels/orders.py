"""One-way signs, and orders and warnings given in words."""

from __future__ import annotations

from ..effects import Rng, pick
from ..sign_faces import BLACK, BLUE, RED, WHITE, YELLOW, Face
from . import symbols
from .canvas import LIME, ORANGE, Canvas, rounded_outline
from .symbols import AHEAD_DEG, LEFT_DEG, RIGHT_DEG
from .words import hours, phrase

WORDED_ORDER = "regulatory--text"
_ORDERS = (
    "NO/TURN/ON RED|LEFT LANE/MUST/TURN LEFT|RIGHT LANE/MUST/TURN RIGHT|BUS/LANE|BUSES/ONLY|"
    "TRUCK/ROUTE|LOCAL/TRUCK/ROUTE|NO/TURNS|DO NOT/BLOCK/INTERSECTION|STOP/HERE ON/RED|"
    "LEFT TURN/YIELD/ON GREEN|SLOWER/TRAFFIC/KEEP/RIGHT|NO THRU/TRAFFIC|LEFT/TURN/SIGNAL|"
    "FORM/1 LANE|WAIT FOR/GREEN/LIGHT|STATE LAW/YIELD TO/PEDESTRIANS|ROAD/CLOSED|BIKE/LANE"
)
_WARNINGS = (
    "DEAD/END|NO/OUTLET|BUMP|DIP|SLOW|SPEED/HUMP|LANE ENDS/MERGE/LEFT|SOFT/SHOULDER|PED/XING|"
    "ROAD/NARROWS|BRIDGE/ICES BEFORE/ROAD|TRUCKS/ENTERING|SIGNAL/AHEAD|HIDDEN/DRIVEWAY"
)
_WORKS = "ROAD/WORK/AHEAD|DETOUR/AHEAD|ONE LANE/ROAD/AHEAD|BE/PREPARED/TO STOP|RIGHT LANE/CLOSED"
_SCHOOLS = "SCHOOL/BUS STOP/AHEAD|SCHOOL|SLOW/SCHOOL/ZONE|TRAIL/X-ING"


def one_way_bar(rng: Rng) -> Face:
    """A long arrow to one side, mostly with words on its shaft."""
    american = rng.random() < 0.6
    canvas = Canvas(rng, rng.uniform(2.6, 3.3 if american else 4), american)
    ground = BLACK if american else BLUE
    room = canvas.plate(ground, WHITE)
    leftwards = rng.random() < 0.5
    neck = 1 - rng.uniform(0.7, 0.95) * room.height / room.width
    edge = rng.uniform(0.17, 0.26)
    upper = [(0.02, edge), (neck, edge), (neck - pick(rng, [0, 0.03]), 0)]
    lower = [(x, 1 - y) for x, y in reversed(upper)]
    canvas.polygon(room.points([*upper, (1, 0.5), *lower], leftwards), WHITE)
    if rng.random() < (0.88 if american else 0.6):
        text = "ONE WAY" if american else phrase(rng, "Einbahnstraße|SENSO UNICO|EINBAHN")
        x = 0.94 - neck if leftwards else 0.05
        shaft = room.part(x, edge, x + neck + 0.01, 1 - edge)
        canvas.write(text, shaft.middle(1, 0.7 if american else 0.58), BLACK, widest=1.4)
    return canvas.face("other", f"regulatory--one-way-{'left' if leftwards else 'right'}")


def one_way_upright(rng: Rng) -> Face:
    if rng.random() < 0.4:
        canvas = Canvas(rng, pick(rng, [1, 1, 0.67]))
        room = canvas.plate(BLUE, WHITE)
        symbols.arrow(canvas, room.middle(0.6, 0.92), AHEAD_DEG, WHITE, bold=True)
        return canvas.face("other", "regulatory--one-way-straight")
    canvas = Canvas(rng, rng.uniform(0.68, 0.85), highway=True)
    room = canvas.plate(WHITE, BLACK)
    canvas.write_lines(["ONE", "WAY"], room.part(0, 0, 1, 0.66), BLACK)
    side, heading_deg = pick(rng, [("left", LEFT_DEG), ("right", RIGHT_DEG)])
    symbols.arrow(canvas, room.part(0.05, 0.69, 0.95, 0.98), heading_deg, BLACK)
    return canvas.face("other", f"regulatory--one-way-{side}")


def worded_order(rng: Rng) -> Face:
    if rng.random() < 0.12:
        canvas = Canvas(rng, rng.uniform(1.3, 1.6), highway=True)
        lines = phrase(rng, "WRONG/WAY|WRONG/WAY|WRONG WAY/GO BACK").split("/")
        canvas.write_lines(lines, canvas.plate(RED, WHITE), WHITE)
        return canvas.face("other", "regulatory--wrong-way")
    lines = phrase(rng, _ORDERS).split("/")
    if rng.random() < 0.25:
        lines.append(hours(rng, True))
    canvas = Canvas(rng, rng.uniform(0.7, 1.05 if len(lines) > 2 else 1.6), highway=True)
    ground, ink = pick(rng, [(WHITE, BLACK)] * 12 + [(RED, WHITE), (BLACK, WHITE)])
    room = canvas.plate(ground, ink)
    roll = rng.random()
    if roll < 0.15:
        symbols.pictogram(canvas, room.part(0, 0, 1, 0.35), ink)
        room = room.part(0, 0.35, 1, 1)
    elif roll < 0.35:
        heading_deg = pick(rng, [LEFT_DEG, RIGHT_DEG, 135, -135])
        symbols.arrow(canvas, room.part(0.2, 0.76, 0.8, 0.98), heading_deg, ink)
        room = room.part(0, 0, 1, 0.74)
    canvas.write_lines(lines, room, ink)
    return canvas.face("other", WORDED_ORDER)


def lane_order(rng: Rng) -> Face:
    count = pick(rng, [1, 1, 2, 2, 3])
    canvas = Canvas(rng, (0.45 + 0.35 * count) * rng.uniform(0.9, 1.1), highway=True)
    room = canvas.plate(WHITE, BLACK)
    for index, lane in enumerate(room.columns(count)):
        if index:
            canvas.stroke(lane.points([(0, 0.35), (0, 1)]), BLACK, 2)
        if rng.random() < 0.7:
            canvas.write("ONLY", lane.part(0.08, 0.8, 0.92, 0.97), BLACK, widest=1.3)
            lane = lane.part(0, 0, 1, 0.77)
        symbols.lane_arrow(canvas, lane.middle(0.85, 0.92), BLACK)
    return canvas.face("other", WORDED_ORDER)


def worded_warning(rng: Rng) -> Face:
    canvas = Canvas(rng, 1, highway=True)
    kinds = [(YELLOW, _WARNINGS)] * 3 + [(ORANGE, _WORKS)] * 2 + [(LIME, _SCHOOLS)]
    ground, phrases = pick(rng, kinds)
    centre_px = canvas.area.width / 2
    square = canvas.area.middle(0.73, 0.73)
    for margin_px, colour in ((0, ground), (2.5, BLACK), (rng.uniform(4.5, 6.5), ground)):
        outline = rounded_outline(square.shrunk(margin_px), 10 - margin_px) - centre_px
        canvas.polygon(outline @ [[1, 1], [-1, 1]] / 2**0.5 + centre_px, colour)
    lines = phrase(rng, phrases).split("/")
    block = canvas.area.middle(1, (0.24, 0.38, 0.5)[len(lines) - 1])
    for line, row in zip(lines, block.rows(len(lines)), strict=True):
        # The diamond narrows away from its middle.
        offset_px = abs(row.top + row.height / 2 - centre_px) + row.height * 0.35
        canvas.write(line, row.middle(0.88 - offset_px / centre_px, 0.7), BLACK)
    return canvas.face("danger", "warning--texts")
