"""Chooses the faces to paste: alone, or as they hang together in a real street."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...common.classes import OTHER, TRAFFIC_LIGHT
from .effects import Rng, pick
from .panels import draw_signal_head
from .sign_faces import Face, draw_back, draw_lookalike

_VARIETY_POWER = 0.55  # a class with ten times the faces is drawn 3.5 times as often
_DRAWN_OF_EACH = 150
_LONG_ASPECT = 2.5


class FacePicker:
    """Rare classes are seen often, and varied classes in their variety."""

    def __init__(self, faces: Sequence[Face]) -> None:
        self._faces = faces
        self._by_class: dict[str, list[Face]] = defaultdict(list)
        for face in faces:
            self._by_class[face.asset_class].append(face)
        self._groups = list(self._by_class.values())
        weights = np.array([len(group) ** _VARIETY_POWER for group in self._groups])
        self._shares = weights / weights.sum()
        self._plates = [face for face in faces if face.sign_type.startswith("complementary--")]
        self._long = [face for face in faces if _is_long(face)]
        rng = np.random.default_rng(0)
        self._lookalikes = [draw_lookalike(rng) for _ in range(_DRAWN_OF_EACH)]
        self._night_heads = [draw_signal_head(rng, night=True) for _ in range(_DRAWN_OF_EACH)]

    def sign(self, rng: Rng, at_night: bool = False) -> Face:
        face = pick(rng, self._groups[rng.choice(len(self._groups), p=self._shares)])
        if at_night and (face.asset_class == TRAFFIC_LIGHT or rng.random() < 0.25):
            return pick(rng, self._night_heads)
        return face

    def distractor(self, rng: Rng) -> Face:
        if rng.random() < 0.6:
            return draw_back(rng, pick(rng, self._faces))
        return pick(rng, self._lookalikes)

    def assembly(self, rng: Rng, first: Face, at_night: bool = False) -> list[Face]:
        """The face, and those that share its support."""
        faces = [first]
        for _ in range(pick(rng, [0, 0, 0, 1, 1, 2, 3])):
            roll = rng.random()
            if _is_long(first) and roll < 0.7:
                faces.append(pick(rng, self._long))
            elif first.asset_class not in (OTHER, TRAFFIC_LIGHT) and self._plates and roll < 0.45:
                faces.append(pick(rng, self._plates))
            elif roll > 0.93:
                faces.append(self.distractor(rng))
            else:
                faces.append(self.sign(rng, at_night))
        return faces


def _is_long(face: Face) -> bool:
    return face.picture.shape[1] > _LONG_ASPECT * len(face.picture)
