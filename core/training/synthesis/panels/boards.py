"""Guide and direction boards."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..effects import Rng, log_uniform, pick
from ..sign_faces import BLACK, BLUE, RED, WHITE, YELLOW, Colour, Face
from . import symbols
from .canvas import BROWN, GREEN, NAVY, ORANGE, Area, Canvas, arc
from .symbols import AHEAD_DEG, DOWN_DEG, LEFT_DEG, RIGHT_DEG
from .words import Wording, distance, phrase, route_number

DIRECTIONS = "information--directions"
_COMMON_PAINTS = [(WHITE, BLACK), (YELLOW, BLACK), (BLUE, WHITE), (GREEN, WHITE)]
_PAINTS = _COMMON_PAINTS * 3 + [(WHITE, BLACK), (BROWN, WHITE), (BROWN, WHITE), (NAVY, WHITE)]
_COMPASS = "NORTH|SOUTH|EAST|WEST|TO|JCT"
_NOTICES = (
    "DETOUR|Umleitung|Déviation|deviazione|ROAD CLOSED|ROUTE BARRÉE|Diversion|END ROAD WORK|"
    "LANE CLOSED|KEEP LEFT|NEXT RIGHT|Objazd"
)


def motorway_board(rng: Rng, insets: Sequence[Face]) -> Face:
    american = rng.random() < 0.6
    canvas = Canvas(rng, log_uniform(rng, 0.9, 2.6), american)
    ground = GREEN if american else pick(rng, [BLUE, BLUE, GREEN, NAVY])
    board = canvas.area
    if rng.random() < 0.3:
        x = pick(rng, [0, 0.3, 0.6, 0.6])
        tab = canvas.plate(ground, WHITE, board.part(x, 0, x + 0.4, 0.19))
        canvas.write_lines([f"EXIT {route_number(rng)}"], tab, WHITE)
        board = board.part(0, 0.18, 1, 1)
    room = canvas.plate(ground, WHITE, board)
    if rng.random() < 0.25:
        side, room = room.split(room.height * 0.5, rng.random() < 0.3)
        symbols.arrow(canvas, side.middle(0.8, 0.6), pick(rng, [45, 45, -45, AHEAD_DEG]), WHITE)
    else:
        _lane_advice(canvas, room.part(0, 0.76, 1, 1))
        room = room.part(0, 0, 1, 0.74)
    if rng.random() < 0.75:
        for cell in room.part(0.1, 0, 0.9, 0.42).columns(pick(rng, [1, 2, 2, 3])):
            _route_badge(canvas, cell.middle(0.92, 0.92), american, insets)
        room = room.part(0, 0.44, 1, 1)
    wording = Wording(rng, canvas.typeface, 0.15)
    names = [wording.destination() for _ in range(pick(rng, [1, 2, 2, 3]))]
    if room.width > 4 * room.height:  # a wide board has a block of names over each lane
        for lane in room.columns(2):
            lane_names = [wording.destination() for _ in names[:2]]
            canvas.write_lines(lane_names, lane.middle(0.92, 1), WHITE)
    else:
        room = room.middle(1, min(1, 0.6 * len(names)))
        canvas.write_lines(names, room, WHITE, pick(rng, [0, 0.5, 0.5]))
    return canvas.face("other", DIRECTIONS)


def destination_list(rng: Rng, insets: Sequence[Face]) -> Face:
    """Rows of places, on one ground or on a strip each."""
    count = int(rng.integers(2, 7))
    canvas = Canvas(rng, max(rng.uniform(3, 6.5) / count, 0.5), rng.random() < 0.3)
    wording = Wording(rng, canvas.typeface)
    ground, ink = pick(rng, _PAINTS)
    room = canvas.plate(ground, ink)
    strips_share = pick(rng, [0, 0, 0.3, 1])
    has_arrows = rng.random() < 0.7
    is_ruled = rng.random() < 0.4
    for index, row in enumerate(room.rows(count)):
        row_ink = ink
        if rng.random() < strips_share:
            strip, row_ink = pick(rng, _PAINTS)
            row = canvas.plate(strip, row_ink, row)
        elif is_ruled and index:
            canvas.stroke(row.points([(0, 0), (1, 0)]), ink, 1)
        if has_arrows:
            heading_deg = pick(rng, [LEFT_DEG, RIGHT_DEG, AHEAD_DEG, 45])
            end, row = row.split(row.height * 1.2, heading_deg <= 0)
            symbols.arrow(canvas, end.middle(0.8, 0.8), heading_deg, row_ink)
        _destination_row(canvas, row, wording, row_ink, insets)
    return canvas.face("other", DIRECTIONS)


def finger_board(rng: Rng, insets: Sequence[Face]) -> Face:
    """A long board that points by its shape, or by an arrow at one end."""
    aspect = rng.uniform(2.6, 6)
    canvas = Canvas(rng, aspect)
    ground, ink = pick(rng, _PAINTS + [(WHITE, BLACK), (BLACK, YELLOW), (ORANGE, BLACK)])
    leftwards = rng.random() < 0.5
    if rng.random() < 0.6:
        shoulder = 1 - rng.uniform(0.25, 0.6) / aspect
        outline = [(0, 0), (shoulder, 0), (1, 0.5), (shoulder, 1), (0, 1)]
        edge_px = pick(rng, [0, 2])
        for margin_px, colour in ((0, ground), (edge_px, ink), (rng.uniform(3.5, 6), ground)):
            canvas.polygon(canvas.area.shrunk(margin_px).points(outline, leftwards), colour)
        end, room = canvas.area.shrunk(7).split(canvas.area.height * 0.6, leftwards)
        if rng.random() < 0.6:
            tip = [(0.15, 0.05), (0.95, 0.5), (0.15, 0.95), (pick(rng, [0.15, 0.5]), 0.5)]
            canvas.polygon(end.points(tip, leftwards), ink)
    else:
        room = canvas.plate(ground, ink)
        end, room = room.split(room.height, leftwards)
        heading_deg = pick(rng, [LEFT_DEG if leftwards else RIGHT_DEG] * 3 + [AHEAD_DEG])
        symbols.arrow(canvas, end.middle(0.85, 0.85), heading_deg, ink, bold=True)
    wording = Wording(rng, canvas.typeface, 0.55)
    for row in room.rows(pick(rng, [1, 2, 2, 3] if aspect < 4 else [1, 1, 2])):
        _destination_row(canvas, row, wording, ink, insets)
    return canvas.face("other", DIRECTIONS)


def junction_diagram(rng: Rng, insets: Sequence[Face]) -> Face:
    """A map of a junction or a roundabout, with names at its arms."""
    canvas = Canvas(rng, log_uniform(rng, 0.75, 1.7))
    ground, ink = pick(rng, _COMMON_PAINTS)
    room = canvas.plate(ground, ink)
    road_px = room.height * rng.uniform(0.035, 0.07)
    hub = room.points([(rng.uniform(0.44, 0.56), rng.uniform(0.55, 0.68))])[0]
    canvas.stroke(np.array([hub, (hub[0], room.top + room.height * 0.96)]), ink, road_px)
    wording = Wording(rng, canvas.typeface)
    arms = [
        (AHEAD_DEG, room.part(0.15, 0, 0.85, 0.27)),
        (LEFT_DEG + rng.uniform(0, 15), room.part(0, 0.74, 0.39, 1)),
        (RIGHT_DEG - rng.uniform(0, 45), room.part(0.61, 0.74, 1, 1)),
    ]
    for index in rng.permutation(3)[: pick(rng, [2, 3, 3])]:
        heading_deg, label = arms[index]
        along = np.array([np.sin(np.radians(heading_deg)), -np.cos(np.radians(heading_deg))])
        across = np.array([-along[1], along[0]]) * road_px * 1.2
        neck = hub + along * (room.width * 0.3, room.height * 0.2)
        canvas.stroke(np.array([hub, neck]), ink, road_px)
        canvas.polygon(np.array([neck + across, neck + along * road_px * 2, neck - across]), ink)
        label_ink = ink
        if rng.random() < 0.3:
            patch, label_ink = pick(rng, _PAINTS)
            label = canvas.plate(patch, label_ink, label)
        canvas.write_lines([wording.name(), wording.destination()], label, label_ink)
    if rng.random() < 0.45:
        radius_px = min(room.width, room.height) * 0.12
        canvas.polygon(arc(hub[0], hub[1], radius_px, radius_px, 0, 360), ground)
        canvas.stroke(arc(hub[0], hub[1], radius_px, radius_px, 130, 450), ink, road_px)
    if rng.random() < 0.7:
        _route_badge(canvas, room.part(0.02, 0.3, 0.27, 0.47), False, insets)
    return canvas.face("other", DIRECTIONS)


def notice_board(rng: Rng, insets: Sequence[Face]) -> Face:
    """Tourist, service and works boards: a picture and a few words."""
    aspect = log_uniform(rng, 0.55, 2.6)
    canvas = Canvas(rng, aspect, rng.random() < 0.4)
    works = rng.random() < 0.45
    paints = [(BROWN, WHITE), (BROWN, WHITE), (BLUE, WHITE), (WHITE, BLACK)]
    ground, ink = pick(rng, [(ORANGE, BLACK), (YELLOW, BLACK)] if works else paints)
    room = canvas.plate(ground, ink)
    if aspect < 1.3:
        _emblem(canvas, room.part(0.1, 0.02, 0.9, 0.42), ink, insets)
        room = room.part(0, 0.45, 1, 1)
    elif not works:
        side, room = room.split(room.height * 0.8, True)
        _emblem(canvas, side.middle(0.85, 0.85), ink, insets)
    wording = Wording(rng, canvas.typeface)
    heading = phrase(rng, _NOTICES) if works else wording.destination()
    second = pick(rng, [wording.name(), distance(rng)])
    canvas.write_lines([heading, second], room.part(0, 0, 1, 0.68), ink)
    symbols.arrow(canvas, room.part(0.25, 0.7, 0.75, 1), pick(rng, [LEFT_DEG, RIGHT_DEG]), ink)
    return canvas.face("other", DIRECTIONS)


def town_name(rng: Rng) -> Face:
    ground, rim = pick(rng, [(YELLOW, BLACK), (WHITE, RED), (WHITE, BLACK), (WHITE, BLUE)])
    canvas = Canvas(rng, rng.uniform(1.4, 1.7) if ground == YELLOW else rng.uniform(1.8, 4))
    canvas.rectangle(canvas.area, ground, 8)
    canvas.rectangle(canvas.area.shrunk(2), rim, 8)
    room = canvas.area.shrunk(rng.uniform(9, 13) if rim == RED else rng.uniform(5, 7))
    canvas.rectangle(room, ground, 5)
    wording = Wording(rng, canvas.typeface, 0.1 if ground == YELLOW else 0.8)
    if rng.random() < 0.5:
        canvas.write(wording.destination(), room.part(0.15, 0.68, 0.85, 0.84), BLACK)
        room = room.part(0, 0, 1, 0.7)
    canvas.write(wording.name(), room.middle(0.88, 0.42), BLACK)
    return canvas.face("other", "information--built-up-area")


def route_marker(rng: Rng) -> Face:
    roll = rng.random()
    if roll < 0.25:
        canvas = Canvas(rng, 2)
        symbols.route_tag(canvas, canvas.area)
    elif roll < 0.45:
        canvas = Canvas(rng, 2, highway=True)
        ground, ink = pick(rng, [(WHITE, BLACK), (BLUE, WHITE)])
        canvas.write_lines([phrase(rng, _COMPASS)], canvas.plate(ground, ink), ink)
    else:
        canvas = Canvas(rng, 1.1, highway=True)
        if roll < 0.75:
            canvas.rectangle(canvas.area, pick(rng, [BLACK, BLACK, GREEN]), 8)
        symbols.shield(canvas, canvas.area.shrunk(8))
    return canvas.face("other", DIRECTIONS)


def _lane_advice(canvas: Canvas, area: Area) -> None:
    rng = canvas.rng
    roll = rng.random()
    if roll < 0.2:
        canvas.rectangle(area, YELLOW)
        left, middle, right = area.middle(0.9, 0.85).columns(3)
        canvas.write_lines(["EXIT"], left, BLACK)
        symbols.arrow(canvas, middle, DOWN_DEG, BLACK, bold=True)
        canvas.write_lines(["ONLY"], right, BLACK)
    elif roll < 0.55:
        text = phrase(rng, f"{distance(rng)}|1 MILE|1/2 MILE|NEXT RIGHT|EXIT 2 MILES")
        canvas.write_lines([text], area.middle(0.7, 0.85), WHITE)
    else:
        heading_deg = pick(rng, [DOWN_DEG, DOWN_DEG, AHEAD_DEG, 45])
        for lane in area.columns(int(rng.integers(1, 4))):
            symbols.arrow(canvas, lane, heading_deg, WHITE, bold=True)


def _route_badge(canvas: Canvas, area: Area, american: bool, insets: Sequence[Face]) -> None:
    if american:
        if area.width > 2 * area.height:
            word, area = area.columns(2)
            canvas.write(phrase(canvas.rng, _COMPASS), word.middle(1, 0.35), WHITE, 1)
        symbols.shield(canvas, area)
    elif insets and canvas.rng.random() < 0.3:
        canvas.inset(pick(canvas.rng, insets), area)
    else:
        symbols.route_tag(canvas, area.middle(1, 0.75))


def _emblem(canvas: Canvas, area: Area, ink: Colour, insets: Sequence[Face]) -> None:
    roll = canvas.rng.random()
    if insets and roll < 0.4:
        canvas.inset(pick(canvas.rng, insets), area)
    elif roll < 0.7:
        canvas.rectangle(area.fitting(), WHITE, 3)
        symbols.pictogram(canvas, area.middle(0.85, 0.85), BLACK)
    else:
        symbols.pictogram(canvas, area, ink)


def _destination_row(
    canvas: Canvas, row: Area, wording: Wording, ink: Colour, insets: Sequence[Face]
) -> None:
    rng = canvas.rng
    roll = rng.random()
    if roll < 0.2:
        end, row = row.split(row.height * 1.1, True)
        _emblem(canvas, end.middle(0.85, 0.85), ink, insets)
    elif roll < 0.35:
        end, row = row.split(row.height * 1.5, rng.random() < 0.5)
        symbols.route_tag(canvas, end.middle(0.9, 0.8))
    elif roll < 0.65:
        end, row = row.split(row.height * 0.9, False)
        canvas.write(str(rng.integers(1, 90)), end.middle(0.85, 0.5), ink, 1)
    place = row.middle(0.95, rng.uniform(0.5, 0.66))
    canvas.write(wording.destination(), place, ink, pick(rng, [0, 0, 0.5]))
