"""What the dock asks of the engine."""

from __future__ import annotations

import base64
from typing import Any

from ..common.errors import UserError
from ..common.inventory.opening import reading
from ..common.progress import Progress
from .parameters.reading import job
from .parameters.reviewing import Frames, PlaceMarks, PlaceSplit


@job
def frames(given: Frames, progress: Progress) -> dict[str, Any]:
    """For each wanted `source`, `video_s` and `rotate_deg`, a JPEG in base 64, or None."""
    from ..base.tables import Table
    from ..base.video.clip import turned
    from ..base.video.frames import pictures_of
    from ..base.video.photos import to_jpeg
    from ..common.schema import FRAMES

    wanted, problems = given.frames, list[str]()
    jpegs: list[str | None] = [None] * len(wanted)
    for row, picture in pictures_of(Table.from_rows(FRAMES, wanted), Progress.into(problems)):
        jpeg = to_jpeg(turned(picture, -wanted[row]["rotate_deg"] // 90))
        jpegs[row] = base64.b64encode(jpeg).decode()
    if not any(jpegs):
        raise UserError(" ".join(problems))
    return {"jpegs": jpegs}


@job
def place_marks(given: PlaceMarks, progress: Progress) -> dict[str, Any]:
    from ..survey.refitting import fit_marks

    with reading(given.inventory) as inventory:
        return fit_marks(inventory, given.named, given.marks)


@job
def place_split(given: PlaceSplit, progress: Progress) -> dict[str, Any]:
    from ..survey.refitting import fit_split

    with reading(given.inventory) as inventory:
        return fit_split(inventory, given.asset_id, given.det_ids)
