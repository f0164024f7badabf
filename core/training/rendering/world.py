"""A made-up road with signs and markings at known places, and a drive along it."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import product

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d

from ...common.classes import (
    DASHED,
    EDGE_LINE,
    KERB_PAINTS,
    LANE_LINE,
    LINE_COLOURS,
    LINE_PATTERNS,
    MARKING_CLASSES,
    SIGN_CLASSES,
    SOLID,
    STOP_LINE,
    WHITE,
)
from ..synthesis.effects import Rng, pick
from ..synthesis.marking_shapes import Marking, draw_marking
from ..synthesis.sign_faces import Face, draw_face

LANE_M = 3.5
_STEP_M = 0.5
_RUN_OUT_M = 90.0
_DASHES_AND_GAPS_M = ((3.0, 6.0), (3.0, 9.0), (6.0, 3.0), (1.5, 1.5), (4.5, 7.5))


@dataclass(frozen=True)
class Panel:
    face: Face
    centre_m: np.ndarray  # x, y, z
    height_m: float
    facing_deg: float

    @property
    def normal(self) -> np.ndarray:
        return np.array([np.sin(np.radians(self.facing_deg)), np.cos(np.radians(self.facing_deg))])

    def faces(self, viewer_m: np.ndarray) -> bool:
        return bool(self.normal @ (viewer_m - self.centre_m[:2]) > 0)

    def corners_m(self) -> np.ndarray:
        """Clockwise from the top left, as seen from the front."""
        rows, columns = self.face.picture.shape[:2]
        right = np.array([-self.normal[1], self.normal[0], 0]) * columns / rows
        up = np.array([0, 0, 1])
        return (
            self.centre_m
            + np.array([up - right, up + right, right - up, -right - up]) * self.height_m / 2
        )


@dataclass(frozen=True)
class KerbStretch:
    from_m: float
    to_m: float
    right_m: float  # of the route, at the foot of its face
    colour: str
    height_m: float
    line: str  # the colour of a road line at its foot, if any
    line_gap_m: float
    shade: float


@dataclass(frozen=True)
class PaintedLine:
    """A stop line is `from_m` along the route, and reaches across the lane at `right_m`."""

    asset_class: str
    pattern: str
    colour: str
    from_m: float
    to_m: float
    right_m: float
    dash_m: float = 3.0
    gap_m: float = 6.0


@dataclass(frozen=True)
class World:
    """The route runs down the middle of the vehicle's lane. Metres east and north."""

    along_m: np.ndarray
    route_m: np.ndarray
    heading_deg: np.ndarray
    length_m: float
    other_lane_m: float  # to the right of the route; negative where traffic keeps right
    panels: list[Panel]
    markings: list[Marking]
    kerbs: list[KerbStretch] = field(default_factory=list)
    lines: list[PaintedLine] = field(default_factory=list)

    def place(self, along_m: np.ndarray | float, right_m: float = 0.0) -> np.ndarray:
        x, y, heading = (
            np.interp(along_m, self.along_m, values)
            for values in (*self.route_m.T, self.heading_deg)
        )
        angle = np.radians(heading)
        return np.stack([x + right_m * np.cos(angle), y - right_m * np.sin(angle)], -1)

    def heading_at(self, along_m: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(along_m, self.along_m, self.heading_deg))

    def course(self, line: PaintedLine) -> np.ndarray:
        if line.asset_class == STOP_LINE:
            return np.array(
                [self.place(line.from_m, line.right_m + s * LANE_M / 2) for s in (-1, 1)]
            )
        return self.place(
            np.r_[np.arange(line.from_m, line.to_m, _STEP_M), line.to_m], line.right_m
        )


def build_world(seed: int, length_m: float, keep_left: bool = False, empty: bool = False) -> World:
    rng = np.random.default_rng(seed)
    along_m = np.arange(-_RUN_OUT_M, length_m + _RUN_OUT_M, _STEP_M)
    # Bends alternate about one general direction, so the road never crosses itself.
    corners_m = np.cumsum(rng.uniform(60, 120, int(length_m / 60) + 4)) - _RUN_OUT_M
    legs_deg = rng.uniform(5, 32, len(corners_m) + 1) * (-1) ** np.arange(len(corners_m) + 1)
    heading = gaussian_filter1d(legs_deg[np.searchsorted(corners_m, along_m)], 14 / _STEP_M)
    heading += rng.uniform(0, 360)
    steps = _STEP_M * np.c_[np.sin(np.radians(heading)), np.cos(np.radians(heading))]
    route_m = np.cumsum(steps, axis=0) - steps / 2
    route_m -= route_m[round(_RUN_OUT_M / _STEP_M)]
    world = World(along_m, route_m, heading, length_m, LANE_M if keep_left else -LANE_M, [], [])
    middle_m, ends_m = world.other_lane_m / 2, (along_m[0], along_m[-1])
    world.lines.append(PaintedLine(LANE_LINE, DASHED, WHITE, *ends_m, middle_m))
    for side in (-1, 1):
        world.lines.append(
            PaintedLine(EDGE_LINE, SOLID, WHITE, *ends_m, middle_m + side * (LANE_M + 0.1))
        )
    if not empty:
        _put_up_signs(rng, world)
        _paint_markings(rng, world)
    return world


def vary_lines(rng: Rng, world: World) -> None:
    """The centre line changes its pattern and colour now and then, and there are stop lines."""
    centre, *edges = world.lines
    world.lines[:] = edges
    at_m, look = centre.from_m, (DASHED, WHITE)
    while at_m < centre.to_m:
        to_m = min(at_m + rng.uniform(50, 130), centre.to_m)
        dash_m, gap_m = pick(rng, _DASHES_AND_GAPS_M)
        world.lines.append(PaintedLine(LANE_LINE, *look, at_m, to_m, centre.right_m, dash_m, gap_m))
        at_m, look = (
            to_m,
            pick(rng, [other for other in product(LINE_PATTERNS, LINE_COLOURS) if other != look]),
        )
    for at_m in np.arange(rng.uniform(20, 60), world.length_m - 10, 90):
        line = PaintedLine(STOP_LINE, SOLID, WHITE, at_m, at_m, 0.0)
        course = shapely.linestrings(world.course(line))
        if all(marking.outline.distance(course) > 1.5 for marking in world.markings):
            world.lines.append(line)


def add_kerbs(rng: Rng, world: World) -> None:
    for side in (-1, 1):
        right_m, at_m = world.other_lane_m / 2 + side * (LANE_M + 0.6), -_RUN_OUT_M
        while at_m < world.length_m + _RUN_OUT_M:
            to_m, colour = at_m + rng.uniform(25, 60), pick(rng, ["grey"] * 4 + list(KERB_PAINTS))
            line = pick(rng, ["", "white", "yellow"]), pick(rng, [0, rng.uniform(0, 0.25)])
            height_m, shade = rng.uniform(0.1, 0.17), rng.uniform(0.85, 1.05)
            world.kerbs.append(KerbStretch(at_m, to_m, right_m, colour, height_m, *line, shade))
            at_m = to_m


def drive_along(rng: Rng, length_m: float) -> tuple[np.ndarray, np.ndarray]:
    """Times, and the distance reached at each: changing speed, and one stop."""
    step_s, stop_m = 0.02, length_m * rng.uniform(0.4, 0.6)
    phase, speed, wait_s, along_m = rng.uniform(0, 6), 10.0, 2.5, [0.0]
    while along_m[-1] < length_m:
        wanted = 11.5 + 3.5 * np.sin(along_m[-1] / 55 + phase)
        if wait_s > 0:
            wanted = min(wanted, np.sqrt(2 * 2.5 * max(stop_m - along_m[-1], 0)))
            wait_s -= step_s * (speed == 0)
        speed = max(0.0, speed + float(np.clip(wanted - speed, -4 * step_s, 2.2 * step_s)))
        along_m.append(along_m[-1] + speed * step_s)
    return np.arange(len(along_m)) * step_s, np.array(along_m)


def gps_error_m(rng: Rng, times_s: np.ndarray, cep_m: float) -> np.ndarray:
    """A receiver's error: mostly a drift over a minute or so, and a little scatter."""
    grid_s = np.arange(times_s[0] - 200, times_s[-1] + 200)
    width_s = 20.0
    drift = gaussian_filter1d(rng.standard_normal((len(grid_s), 2)), width_s, axis=0)
    drift *= np.sqrt(2 * np.sqrt(np.pi) * width_s) * cep_m / 1.1774
    scatter = rng.normal(0, 0.02 * cep_m, (len(times_s), 2))
    return np.stack([np.interp(times_s, grid_s, axis) for axis in drift.T], -1) + scatter


def _put_up_signs(rng: Rng, world: World) -> None:
    kerb_side = -np.sign(world.other_lane_m)
    at_m = 35.0
    while at_m < world.length_m - 5:
        offset_m = rng.uniform(2.7, 4.2)
        sides = [kerb_side * offset_m, world.other_lane_m - kerb_side * offset_m]
        classes = [pick(rng, SIGN_CLASSES) for _ in range(pick(rng, [1, 1, 1, 2]))]
        for right_m in pick(rng, [sides[:1], sides[:1], sides[:1], sides[1:], sides]):
            facing_deg = float(world.heading_at(at_m) + 180 + rng.normal(0, 5)) % 360
            bottom_m = rng.uniform(1.7, 2.2)
            for name in classes:
                size_m = 0.95 if name == "traffic_light" else rng.uniform(0.6, 0.85)
                centre_m = np.r_[world.place(at_m, right_m), bottom_m + size_m / 2]
                world.panels.append(Panel(draw_face(rng, name), centre_m, size_m, facing_deg))
                bottom_m += size_m + 0.06
        at_m += rng.uniform(14, 36)


def _paint_markings(rng: Rng, world: World) -> None:
    at_m = 22.0
    while at_m < world.length_m - 14:
        name = pick(rng, MARKING_CLASSES[:-1])
        lanes = [(0.0, 0.0)]
        if name.startswith("arrow") and rng.random() < 0.4:
            lanes.append((world.other_lane_m, pick(rng, [0.0, 180.0])))
        for right_m, turn_deg in lanes:
            marking = _fitting(rng, name, 2 * LANE_M if name == "pedestrian_crossing" else LANE_M)
            if name == "pedestrian_crossing":
                right_m = world.other_lane_m / 2
            x, y = world.place(at_m, right_m)
            world.markings.append(marking.moved(x, y, float(world.heading_at(at_m)) + turn_deg))
        at_m += rng.uniform(17, 34)


def _fitting(rng: Rng, name: str, room_m: float) -> Marking:
    while True:
        marking = draw_marking(rng, name)
        x0, y0, x1, y1 = marking.outline.bounds
        if (room_m - 2 if room_m > LANE_M else 0) < x1 - x0 < room_m - 0.3 and y1 - y0 < 6.5:
            return marking
