"""Street names, supplementary plates and parking plates."""

from __future__ import annotations

from ..effects import Rng, log_uniform, pick
from ..sign_faces import BLACK, BLUE, RED, WHITE, YELLOW, Colour, Face
from . import symbols
from .canvas import BROWN, GREEN, NAVY, Area, Canvas
from .symbols import AHEAD_DEG, DOWN_DEG, LEFT_DEG, RIGHT_DEG
from .words import Wording, distance, hours, phrase

STREET_NAME = "information--street-name-one-line"
_CONDITIONS = (
    "RAPPEL|SAUF BUS|sauf riverains|sauf livraisons|CÉDEZ LE/PASSAGE|Anlieger/frei|werktags|"
    "bei Nässe|Lieferverkehr/frei|Mo - Fr|eccetto/autorizzati|zona rimozione|excepto/residentes|"
    "Except/for access|Nie dotyczy|uitgezonderd|ALL WAY|AHEAD|END|7,5 t|3,5 t|25/M.P.H.|"
    "NEXT/2 MILES|Ende|PHOTO/ENFORCED|WHEN/FLASHING|Straßenschäden"
)
_DAYS = "MON - FRI|MON THRU SAT|EXCEPT SUNDAY|TUES & FRI|SCHOOL DAYS|SAT - SUN|THURSDAY|ALL DAYS"
_SMALL_PRINT = (
    "TOW AWAY ZONE|COMMERCIAL VEHICLES ONLY|PERMIT HOLDERS EXCEPTED|STREET CLEANING|FIRE LANE|"
    "PAY AT METER|OTHER TIMES|TRUCK LOADING ONLY|THIS SIDE OF STREET|BUS STOP"
)


def street_blade(rng: Rng) -> Face:
    canvas = Canvas(rng, rng.uniform(2.6, 6), rng.random() < 0.7)
    dark_grounds = [(ground, WHITE) for ground in (BLUE, BLUE, NAVY, BLACK, BROWN)]
    light_grounds = [(WHITE, BLACK), (WHITE, BLACK), (WHITE, BLUE), (YELLOW, BLACK)]
    ground, ink = pick(rng, [(GREEN, WHITE)] * 7 + dark_grounds + light_grounds)
    room = canvas.plate(ground, pick(rng, [ink, ink, ground]))
    wording = Wording(rng, canvas.typeface, 0.5)
    roll = rng.random()
    if roll < 0.15:
        end, room = room.split(room.height, True)
        canvas.ellipse(end.fitting().middle(0.85, 0.85), ink)
        symbols.pictogram(canvas, end.middle(0.55, 0.55), ground)
    elif roll < 0.4:
        end, room = room.split(room.height * 0.7, True)
        canvas.write(phrase(rng, "N|S|E|W|NW|SE"), end.middle(0.85, 0.5), ink)
    elif roll < 0.52:
        canvas.write(wording.destination(), room.part(0.1, 0.76, 0.9, 0.98), ink)
        room = room.part(0, 0, 1, 0.72)
    name = wording.name()
    if rng.random() < 0.25:
        name = phrase(rng, "W |E |") + str(rng.integers(4, 180)) + phrase(rng, "|th")
    if rng.random() < 0.55:
        end, room = room.split(room.height * 1.2, False)
        block = pick(rng, [[], [f"{rng.integers(1, 60)}00"]])
        canvas.write_lines([wording.street_kind(), *block], end.middle(0.85, 0.8), ink)
    else:
        name += " " + wording.street_kind()
    canvas.write(name, room.middle(0.95, rng.uniform(0.58, 0.8)), ink, widest=1.3)
    return canvas.face("other", STREET_NAME)


def wall_plaque(rng: Rng) -> Face:
    canvas = Canvas(rng, rng.uniform(1.4, 3))
    paints = [(NAVY, WHITE, GREEN), (BLUE, WHITE, WHITE), (WHITE, BLACK, BLUE), (WHITE, BLACK, RED)]
    ground, ink, rim = pick(rng, paints)
    room = canvas.plate(ground, pick(rng, [ink, rim]))
    wording = Wording(rng, canvas.typeface, 0.7)
    kind = phrase(rng, "RUE|Rue de|AVENUE|VIA|PIAZZA|Calle|ulica|Place du|Am")
    canvas.write(kind, room.part(0.1, 0.08, 0.9, 0.3), ink, pick(rng, [0, 0.5]))
    canvas.write(wording.name(), room.part(0.03, 0.44, 0.97, 0.78), ink, widest=1.2)
    return canvas.face("other", STREET_NAME)


def supplementary_plate(rng: Rng) -> Face:
    aspect = log_uniform(rng, 1, 4)
    canvas = Canvas(rng, aspect, rng.random() < 0.2)
    ground, ink = pick(rng, [(WHITE, BLACK)] * 7 + [(YELLOW, BLACK)] * 2 + [(BLUE, WHITE)])
    room = canvas.plate(ground, ink)
    roll = rng.random()
    if roll < 0.1:
        headings_deg = [LEFT_DEG, RIGHT_DEG] if aspect > 1.4 else [AHEAD_DEG, DOWN_DEG, -135, 135]
        symbols.arrow(canvas, room.middle(0.85, 0.8), pick(rng, headings_deg), ink)
    elif roll < 0.2:
        symbols.pictogram(canvas, room, ink)
    elif roll < 0.3:
        for at_left in (True, False):
            end, room = room.split(room.width * 0.16, at_left)
            symbols.arrow(canvas, end.middle(0.9, 0.7), AHEAD_DEG, ink)
        canvas.write(distance(rng), room.middle(0.9, 0.5), ink)
    else:
        if roll < 0.45 and aspect > 1.8:
            end, room = room.split(room.height, True)
            symbols.pictogram(canvas, end.middle(0.9, 0.9), ink)
        elif roll < 0.55 and aspect < 1.8:
            symbols.pictogram(canvas, room.part(0, 0, 1, 0.55), ink)
            room = room.part(0, 0.55, 1, 1)
        lines: list[str] = []
        for _ in range(pick(rng, [1, 2] if aspect < 2.5 else [1])):
            condition = phrase(rng, _CONDITIONS)
            lines += pick(rng, [condition, condition, distance(rng), hours(rng, False)]).split("/")
        canvas.write_lines(lines, room.middle(0.95, 0.9), ink)
    return canvas.face("other", "complementary--texts")


def parking_plate(rng: Rng) -> Face:
    """North American and Australian plates: red forbids, green permits."""
    aspect = pick(rng, [0.5, 0.67, 0.67, 0.67, 0.8, 1, 1.4]) * rng.uniform(0.95, 1.05)
    canvas = Canvas(rng, aspect, highway=True)
    forbids = rng.random() < 0.62
    colour = RED if forbids else pick(rng, [GREEN, GREEN, GREEN, BLUE])
    ground, ink = (colour, WHITE) if rng.random() < 0.35 * forbids + 0.05 else (WHITE, colour)
    room = canvas.plate(ground, ink)
    head = room.part(0, 0, 1, rng.uniform(0.36, 0.48))
    verb = phrase(rng, "PARKING|PARKING|PARKING|STANDING|STOPPING")
    if forbids:
        _ban_heading(canvas, head, verb, ground, ink)
    else:
        _permit_heading(canvas, head, ground, ink)
    lines = [hours(rng, True), phrase(rng, _DAYS)]
    lines += [phrase(rng, _SMALL_PRINT) for _ in range(rng.integers(3))]
    if forbids and rng.random() < 0.25:
        lines = pick(rng, [["ANY", "TIME"], ["ANYTIME"]])
    has_arrow = rng.random() < 0.75
    canvas.write_lines(lines, room.part(0.02, 0.5, 0.98, 0.84 if has_arrow else 1), ink)
    if has_arrow:
        left = (room.part(0.1, 0.86, 0.8, 0.99), LEFT_DEG)
        right = (room.part(0.2, 0.86, 0.9, 0.99), RIGHT_DEG)
        for place, heading_deg in pick(rng, [[left], [right], [left, right]]):
            symbols.arrow(canvas, place, heading_deg, ink)
    if not forbids:
        return canvas.face("parking", "regulatory--parking-restrictions")
    kind = "parking" if verb == "PARKING" else "stopping"
    return canvas.face("no_parking", f"regulatory--no-{kind}")


def _ban_heading(canvas: Canvas, area: Area, verb: str, ground: Colour, ink: Colour) -> None:
    roll = canvas.rng.random()
    if roll < 0.35 and verb != "STANDING":
        symbols.struck_letter(canvas, area.middle(0.95, 0.95), verb[0])
    elif roll < 0.55:
        corner, rest = area.split(area.height, True)
        canvas.rectangle(corner, ink)
        canvas.write("NO", corner.middle(0.85, 0.6), ground)
        canvas.write(verb, rest.middle(0.92, 0.5), ink)
    else:
        canvas.write_lines(["NO", verb], area, ink)


def _permit_heading(canvas: Canvas, area: Area, ground: Colour, ink: Colour) -> None:
    rng = canvas.rng
    roll = rng.random()
    if roll < 0.35:
        canvas.write(phrase(rng, "1P|2P|4P|1/2P|P"), area.middle(0.85, 0.8), ink)
    elif roll < 0.75:
        corner, rest = area.split(area.height, True)
        canvas.rectangle(corner, ink, 3)
        canvas.write(phrase(rng, "1|2|2|3|30"), corner.middle(0.8, 0.7), ground)
        unit = phrase(rng, "HOUR/PARKING|hour/metered/parking|HR/PARKING")
        canvas.write_lines(unit.split("/"), rest.middle(0.9, 1), ink, 0)
    else:
        canvas.write_lines([phrase(rng, "2 HOUR|15 MIN|PERMIT|PAY"), "PARKING"], area, ink)
