"""Chooses which kind of panel to draw."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..effects import Rng
from ..sign_faces import Face
from . import boards, markers, orders, plates, speed_limits


def draw_panel(rng: Rng, insets: Sequence[Face] = ()) -> Face:
    """Any board or plate. Guide boards may show small copies of the faces in `insets`."""
    weights: dict[Callable[[Rng], Face], int] = {
        partial(boards.motorway_board, insets=insets): 9,
        partial(boards.destination_list, insets=insets): 8,
        partial(boards.finger_board, insets=insets): 9,
        partial(boards.junction_diagram, insets=insets): 5,
        partial(boards.notice_board, insets=insets): 4,
        boards.town_name: 2,
        boards.route_marker: 3,
        plates.street_blade: 8,
        plates.wall_plaque: 2,
        plates.supplementary_plate: 9,
        plates.parking_plate: 8,
        markers.chevrons: 4,
        markers.obstacle_marker: 3,
        orders.one_way_bar: 5,
        orders.one_way_upright: 3,
        orders.worded_order: 5,
        orders.lane_order: 3,
        orders.worded_warning: 4,
        speed_limits.disc: 7,
        speed_limits.rectangle: 3,
        speed_limits.lit_display: 1,
        speed_limits.zone: 2,
    }
    shares = np.array(list(weights.values())) / sum(weights.values())
    maker = list(weights)[rng.choice(len(weights), p=shares)]
    return maker(rng)
