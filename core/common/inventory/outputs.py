"""Keeps an output from destroying an input or an inventory."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ..errors import UserError
from ..files import is_same_file, publish, unused_name
from ..progress import Progress
from .connection import Unusable
from .file import Inventory
from .opening import copy_inventory, is_inventory, keep_copy, reading, writing
from .structure import TABLES


def refuse_inputs(output: Path, inputs: Iterable[Path]) -> None:
    if any(is_same_file(output, path) for path in inputs):
        raise UserError(
            f"{output} is an input, and the output would take its place. Choose another name."
        )


def refuse_inventory(output: Path, layer: str = "") -> None:
    """For an output that is no inventory. It may be added to one as a further layer."""
    if (not layer or layer.lower() in TABLES) and is_inventory(output):
        raise UserError(
            f"{output} is an inventory, and this output would destroy it. Choose another name."
        )


def to_revise(source: Path, draft: Path, target: Path | None) -> Path:
    """The file to change: the inventory itself if it is the target, or else a copy as the draft.

    In the file itself, a decision that someone makes meanwhile is not lost.
    """
    if target and is_same_file(source, target):
        return source
    copy_inventory(source, draft)
    with writing(draft, is_draft=True):
        pass  # this migrates it, and the source is the copy that is kept
    return draft


def put_in_place(draft: Path, target: Path, progress: Progress) -> None:
    """An earlier file is kept as a copy. There is no draft if the job changed the target itself."""
    if not draft.exists():
        return
    if is_inventory(target):
        with reading(target) as earlier:
            keep_earlier(earlier, progress)
        # One transaction in the file itself works even while QGIS has its layers open.
        with suppress(Unusable):
            copy_inventory(draft, target)
            return
    elif target.is_file() and target.stat().st_size:
        copy = _name_of_copy(target)
        shutil.copy2(target, copy)
        progress.warn(f"The earlier {target.name} was kept as {copy}.")
    publish(draft, target)


def keep_earlier(inventory: Inventory, progress: Progress) -> None:
    keep_copy(inventory, copy := _name_of_copy(inventory.path))
    progress.warn(f"The earlier {inventory.path.name} was kept as {copy}.")


def _name_of_copy(path: Path) -> Path:
    return unused_name(path.with_name(f"{path.stem}.before-{datetime.now():%Y%m%d-%H%M%S}.gpkg"))
