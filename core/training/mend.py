"""Uses one round's models to mend the next round's labels.

No public set labels every sign in view. Left alone, the unlabelled ones are learnt as background.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..classes import SIGN_CLASSES
from ..recognition.boxes import overlap_shares
from ..recognition.signs import SignFinder
from ..synthesis.crop_scenes import NOTHING
from ..synthesis.effects import saturate
from ..synthesis.labels import IGNORE, Label, Photo

_SURE, _DOUBTFUL, _WORTH_LEARNING = 0.8, 0.45, 0.01


def mend_signs(photo: Photo, finder: SignFinder, also_grey: bool) -> tuple[Photo, list[Label]]:
    """The photo with model-labelled additions, and the detector's mistakes in it.

    A sure find of a class that the source does not label becomes a label. A doubtful one is
    marked to be ignored, and so is a sure one of a labelled class, which the source overlooked.
    """
    labels, mistakes = list(photo.labels), []
    for sighting in finder(photo.read(), threshold=_WORTH_LEARNING):
        taken = np.array([label.box for label in labels]).reshape(-1, 4)
        if overlap_shares(sighting.box[None], taken).max(initial=0) > 0.3:
            continue
        found = Label(sighting.asset_class, sighting.box.reshape(2, 2))
        labelled = sighting.asset_class in photo.complete
        if sighting.score >= _SURE and not labelled:
            labels.append(found)
        elif sighting.score >= (0.7 if labelled else _DOUBTFUL):
            labels.append(replace(found, asset_class=IGNORE))
        else:
            mistakes.append(found)
    if also_grey:  # without colour, wheels and windows pass for signs
        taken = np.array([label.box for label in (*labels, *mistakes)]).reshape(-1, 4)
        mistakes += [
            Label(sighting.asset_class, sighting.box.reshape(2, 2))
            for sighting in finder(saturate(photo.read(), 0), threshold=0.1)
            if overlap_shares(sighting.box[None], taken).max(initial=0) < 0.3
        ]
    return replace(photo, labels=tuple(labels)), mistakes


def answers_for_mistake(photo: Photo, mistake: Label) -> frozenset[int]:
    """No sign, unless it was taken for a class that the source does not label: then maybe so."""
    if mistake.asset_class in photo.complete:
        return NOTHING
    return NOTHING | {SIGN_CLASSES.index(mistake.asset_class)}
