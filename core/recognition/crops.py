"""Second opinions on what a detector found, from a small classifier that sees only its crop."""

from __future__ import annotations

import json
from pathlib import Path

import cv2
import numpy as np

from ..catalogue import Catalogue
from ..classes import MARKING_CLASSES, SIGN_CLASSES
from ..errors import UserError
from ..schema import UNKNOWN_TYPE
from ..video.photos import resize
from .runtime import Network

CROP_PX = 96
CONTEXT = 1.35  # the crop's sides against the box's
NOT_A_SIGN = len(SIGN_CLASSES)  # the last class output; the type outputs follow it
NOT_A_MARKING = len(MARKING_CLASSES)
_NARROWEST_MARKING_PX = 36
SURE_OF_TYPE = 0.5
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


class MarkingClassifier:
    def __init__(self, path: Path) -> None:
        self._network = Network(path)

    def __call__(self, view: np.ndarray, box: np.ndarray) -> np.ndarray:
        """The probability of each class, and of none."""
        return _softmax(self._network(cut_crop(view, marking_box(box))[None])[0][0])


class SignClassifier:
    def __init__(self, path: Path, catalogue: Catalogue) -> None:
        self._network = Network(path)
        if "types" not in self._network.metadata:
            raise UserError(f"{path} is no type model. Choose one made by Train sign types.")
        classes_by_type: dict[str, list[str]] = json.loads(self._network.metadata["types"])
        self.types = list(classes_by_type)
        self._fits = np.array(
            [[name in classes for classes in classes_by_type.values()] for name in SIGN_CLASSES]
        )
        self._log_priors = np.log([catalogue.plausibility(name) for name in self.types])

    def __call__(self, picture: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probability of each class (and of none), and of each type."""
        logits = self._network(cut_crop(picture, box)[None])[0][0]
        of_types = logits[NOT_A_SIGN + 1 :] / _TYPE_TEMPERATURE + self._log_priors
        return _softmax(logits[: NOT_A_SIGN + 1]), _softmax(of_types)

    def type_of(self, type_probabilities: np.ndarray, asset_class: str) -> tuple[str, float]:
        """The likeliest type of this class, or unknown; and its probability."""
        fitting = type_probabilities * self._fits[SIGN_CLASSES.index(asset_class)]
        if fitting.max() < SURE_OF_TYPE:
            return UNKNOWN_TYPE, np.nan
        return self.types[fitting.argmax()], float(fitting.max())


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()
