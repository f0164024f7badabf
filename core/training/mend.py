"""Uses one round's models to mend the next round's labels.

No public set labels every sign in view. Left alone, the unlabelled ones are learnt as background.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..classes import SIGN_CLASSES
from ..recognition.boxes import overlap_shares
from ..recognition.pretrained import EverydayObjects
from ..recognition.signs import SignFinder
from ..synthesis.crop_scenes import NOTHING
from ..synthesis.effects import saturate
from ..synthesis.labels import IGNORE, Label, Photo
from ..video.photos import resize

_SURE, _DOUBTFUL = 0.8, 0.45


def with_traffic_lights(photo: Photo, teacher: EverydayObjects) -> Photo:
    """Adds the signal heads that a COCO detector finds, where the source labels none."""
    if "traffic_light" in photo.complete:
        return photo
    labels = list(photo.labels)
    for sighting in sorted(teacher.find_in_frame(photo.read(), 0.7), key=lambda s: -s.score):
        if sighting.asset_class == "traffic light" and _is_free(sighting.box, labels):
            # COCO's heads include those seen from behind, so only a lit one becomes a label.
            sure = sighting.score > 0.9 and _is_lit(photo.read(), sighting.box)
            name = "traffic_light" if sure else IGNORE
            labels.append(Label(name, sighting.box.reshape(2, 2)))
    return replace(photo, labels=tuple(labels))


def _is_lit(picture: np.ndarray, box: np.ndarray) -> bool:
    x0, y0, x1, y1 = np.maximum(box, 0).round().astype(int)
    if y1 - y0 < max(12, 1.4 * (x1 - x0)) or x1 == x0:
        return False
    hue, saturation, value = cv2.split(cv2.cvtColor(picture[y0:y1, x0:x1], cv2.COLOR_BGR2HSV))
    lamp = (saturation > 90) & (value > 120) & ((hue < 25) | (hue > 165) | (abs(hue - 80.0) < 15))
    return bool(lamp.mean() > 0.02)


def mend_signs(photo: Photo, finder: SignFinder) -> tuple[Photo, list[Label]]:
    """The photo with model-labelled additions, and the detector's mistakes in it.

    A sure find of a class that the source does not label becomes a label. A doubtful one is
    marked to be ignored, and so is a sure one of a labelled class, which the source overlooked.
    """
    labels, mistakes = list(photo.labels), []
    for sighting in finder(photo.read(), threshold=0):
        if not _is_free(sighting.box, labels):
            continue
        found = Label(sighting.asset_class, sighting.box.reshape(2, 2))
        labelled = sighting.asset_class in photo.complete
        # Most sure finds of `parking` are blue direction boards.
        if sighting.score >= _SURE and not labelled and sighting.asset_class != "parking":
            labels.append(found)
        elif sighting.score >= (0.7 if labelled else _DOUBTFUL):
            labels.append(replace(found, asset_class=IGNORE))
        else:
            mistakes.append(found)
    # Without colour, and from nearer, wheels and windows pass for signs.
    for picture, scale in ((saturate(photo.read(), 0), 1), (resize(photo.read(), 1.6), 1.6)):
        mistakes += [
            Label(sighting.asset_class, sighting.box.reshape(2, 2) / scale)
            for sighting in finder(picture, threshold=0)
            if (scale == 1 or sighting.score < _DOUBTFUL)
            and _is_free(sighting.box / scale, [*labels, *mistakes])
        ]
    return replace(photo, labels=tuple(labels)), mistakes


def _is_free(box: np.ndarray, labels: Sequence[Label]) -> bool:
    taken = np.array([label.box for label in labels]).reshape(-1, 4)
    return bool(overlap_shares(box[None], taken).max(initial=0) < 0.3)


def answers_for_mistake(photo: Photo, mistake: Label) -> frozenset[int]:
    """No sign, unless it was taken for a class that the source does not label: then maybe so."""
    width, height = mistake.box[2:] - mistake.box[:2]
    unlike_a_plate = mistake.asset_class == "other" and width < 1.4 * height
    if mistake.asset_class in photo.complete or unlike_a_plate:
        return NOTHING
    return NOTHING | {SIGN_CLASSES.index(mistake.asset_class)}
