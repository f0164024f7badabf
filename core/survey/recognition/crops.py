"""Second opinions on what a detector found, from a small classifier that sees only its crop."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ...base.video.photos import resize
from ...common.catalogue import KINDS, Catalogue
from ...common.classes import NO_ASSET
from ...common.errors import UserError
from ...common.schema import UNKNOWN_TYPE
from .runtime import Network

CROP_PX = 96
CONTEXT = 1.35  # the crop's sides against the box's
_NARROWEST_MARKING_PX = 36
_DETECTORS_SAY = 3.0  # a sure detector makes its class four times as likely
_LIKELY_TYPE = 0.5
_TYPE_TEMPERATURE = 1.0


def cut_crop(picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The box with some surroundings, stretched square, which also undoes an oblique view."""
    centre, size = (box[:2] + box[2:]) / 2, np.maximum(box[2:] - box[:2], 2) * CONTEXT
    low = np.clip(centre - size / 2 - 1, 0, np.array(picture.shape[1::-1]) - 1).astype(int)
    high = np.maximum(centre + size / 2 + 2, low + 1).astype(int)
    part = picture[low[1] : high[1], low[0] : high[0]]
    small = resize(part, min(1, 1.5 * CROP_PX / min(size)))
    scale = np.array(small.shape[1::-1]) / part.shape[1::-1]
    step = size * scale / CROP_PX
    start = (centre - size / 2 - low) * scale + step / 2 - 0.5
    return cv2.warpAffine(
        small,
        np.array([[step[0], 0, start[0]], [0, step[1], start[1]]]),
        (CROP_PX, CROP_PX),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def marking_box(box: np.ndarray) -> np.ndarray:
    """Widened, so that stretching the crop cannot make a dash look like a broad shape."""
    extra = np.maximum(_NARROWEST_MARKING_PX - (box[2:] - box[:2]), 0) / 2
    return box + np.r_[-extra, extra]


@dataclass(frozen=True)
class Opinion:
    """What a classifier makes of one crop."""

    is_asset: float  # the chance that it is one at all
    classes: dict[str, float]  # the chance of each class, if it is
    type_logits: np.ndarray


class CropClassifier:
    """Its outputs are the classes that its metadata lists, and then any types."""

    def __init__(self, path: Path) -> None:
        self._network = Network(path)
        self.classes: list[str] = json.loads(self._network.metadata["classes"])
        self.types = list(json.loads(self._network.metadata.get("types", "{}")))

    def __call__(self, picture: np.ndarray, box: np.ndarray) -> Opinion:
        logits = _logits(self._network, picture, box)
        chances = dict(zip(self.classes, _softmax(logits[: len(self.classes)]), strict=True))
        of_nothing = chances.pop(NO_ASSET)
        total = sum(chances.values()) + 1e-12
        classes = {name: float(chance / total) for name, chance in chances.items()}
        return Opinion(float(1 - of_nothing), classes, logits[len(self.classes) :])


class TypeClassifier:
    """Its last outputs are the types that its metadata lists."""

    def __init__(self, path: Path, catalogue: Catalogue) -> None:
        self._network = Network(path)
        if "types" not in self._network.metadata:
            raise UserError(f"{path} is no type model. Choose one made by Train sign types.")
        self._classes_by_type: dict[str, list[str]] = json.loads(self._network.metadata["types"])
        self.types = list(self._classes_by_type)
        self._log_priors = np.log([catalogue.plausibility(name) for name in self.types])
        self._kinds = {
            self.types.index(kind): [name.startswith(beginnings) for name in self.types]
            for kind, beginnings in KINDS.items()
            if kind in self.types
        }

    def __call__(self, picture: np.ndarray, box: np.ndarray) -> np.ndarray:
        """The chance of each type."""
        return self.chances(_logits(self._network, picture, box)[-len(self.types) :])

    def chances(self, type_logits: np.ndarray) -> np.ndarray:
        chances = _softmax(type_logits / _TYPE_TEMPERATURE + self._log_priors)
        for kind, members in self._kinds.items():
            total = chances[members].sum()
            chances[members] = 0
            chances[kind] = total
        return chances

    def type_of(self, chances: np.ndarray, asset_class: str) -> tuple[str, float]:
        """The likeliest type, if it is of this class and more likely than not; and its chance."""
        best = int(chances.argmax())
        if (
            chances[best] < _LIKELY_TYPE
            or asset_class not in self._classes_by_type[self.types[best]]
        ):
            return UNKNOWN_TYPE, np.nan
        return self.types[best], float(chances[best])


def agreed_class(opinion: Opinion, proposed_class: str, score: float) -> tuple[str, float]:
    """The class that classifier and detector favour together, and its chance."""
    votes = dict(opinion.classes)
    if proposed_class in votes:
        votes[proposed_class] *= 1 + _DETECTORS_SAY * score
    best = max(votes, key=votes.__getitem__)
    return best, votes[best] / max(sum(votes.values()), 1e-12)


def _logits(network: Network, picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    return network(cut_crop(picture, box)[None])[0][0]


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()
