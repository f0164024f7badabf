"""Searches an inventory for a user's own types, and relabels what it finds."""

from __future__ import annotations

import hashlib
from pathlib import Path

import numpy as np
import shapely

from ...base.inventory_tables import standing_table
from ...base.tables import GEOMETRY, Table
from ...base.video.photos import pictures_in, read_photo
from ...base.work.keys import key_for
from ...base.work.pool import Outcome, Work
from ...common.catalogue import catalogue_of
from ...common.errors import UserError
from ...common.inventory.file import CLOSE_UP, Inventory
from ...common.progress import Progress
from ...common.review.log import deciding
from ...common.schema import LIKENESSES, SIGNS, Review
from ..recognition.pretrained import SIGLIP
from .own_types import LEAST_FIT, LEAST_LIKENESS, Embedder, fit_to_description, likeness
from .views import View

_MOST_EXAMPLES = 2000
_BATCH = 16


def example_files(folder: Path, name: str) -> dict[str, list[Path]]:
    """By type: the given name, or else each picture's folder."""
    paths = pictures_in(folder) if folder.is_dir() else []
    if not 0 < len(paths) <= _MOST_EXAMPLES:
        raise UserError(
            f"{folder} holds {len(paths)} pictures. Choose a folder with 1 to {_MOST_EXAMPLES} "
            "examples, each cut to the sign; about ten of each type are enough."
        )
    files: dict[str, list[Path]] = {}
    for path in paths:
        files.setdefault(name or path.parent.name, []).append(path)
    return files


def find_own_types(
    inventory: Inventory,
    examples: dict[str, list[Path]],
    described: tuple[str, str],
    least: float | None,
    work: Work,
    progress: Progress,
) -> Table:
    """`described` is a name and a description, used where there are no examples."""
    catalogue, signs = catalogue_of(inventory), standing_table(inventory, SIGNS)
    signs = signs.take(np.isfinite(signs["asset_id"]))
    crops = {name: [read_photo(path) for path in paths] for name, paths in examples.items()}
    embedder = Embedder(progress)
    rows, vectors = _embed_signs(inventory, signs, embedder, work, progress.part(0, 0.9))
    if not len(rows):
        raise UserError(
            f"{inventory.path} has no signs with pictures, so there is nothing to search."
        )
    if examples:
        names, usual = list(examples), LEAST_LIKENESS
        scores = likeness(vectors, {name: embedder.pictures(own) for name, own in crops.items()})
    else:
        names, usual = [described[0]], LEAST_FIT
        rivals = sorted(
            {e["name"] for e in catalogue.entries.values() if e.get("de") and e.get("fr")}
        )
        rivals = [name for name in rivals if name.lower() not in described[1].lower()]
        scores = fit_to_description(
            vectors, embedder.sentences([described[1]]), embedder.sentences(rivals)
        )
    best = scores.max(axis=1)
    found = np.argsort(-best)[: (best >= (usual if least is None else least)).sum()]
    progress.info(
        f"{len(found)} of {len(rows)} signs match; the best likeness is {best.max():.2f}."
    )
    shared = [GEOMETRY, *(f.name for f in LIKENESSES.fields if f.name in signs.columns)]
    values = {name: signs[name][rows[found]] for name in shared}
    values["own_type"] = np.array(names, object)[scores[found].argmax(axis=1)]
    return Table.of(LIKENESSES, len(found), values | {"likeness": best[found].round(3)})


def relabel(inventory: Path, matches: Table) -> None:
    with deciding(inventory, SIGLIP.name, "relabel") as decision:
        catalogue = catalogue_of(decision.inventory)
        for asset_id, name in zip(matches["asset_id"], matches["own_type"], strict=True):
            for sign in decision.inventory.rows("signs", asset_id=asset_id):
                if sign["review"] == Review.UNREVIEWED:
                    decision.change("signs", sign, catalogue.corrections(sign, {"type": name}))


def _embed_signs(
    inventory: Inventory, signs: Table, embedder: Embedder, work: Work, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a close-up, and a vector for each."""
    keys: dict[int, str] = {}

    def embed(views: list[View]) -> Outcome:
        vectors = embedder.pictures([view.part(-0.1, -0.1, 1.1, 1.1) for view in views])
        return Outcome([vector.astype("f4").tobytes() for vector in vectors])

    def batch_from(start: int) -> tuple[list[str], tuple[list[View]]]:
        undone = {}
        for row in range(start, min(start + _BATCH, len(signs))):
            pictures = inventory.pictures(int(signs["asset_id"][row]))
            for near in [picture for picture in pictures if picture.role == CLOSE_UP][:1]:
                keys[row] = key_for("looks", hashlib.sha256(near.jpeg).hexdigest(), near.outline)
                if not work.has(keys[row]):
                    outline = shapely.get_coordinates(shapely.from_wkt(near.outline))
                    undone[keys[row]] = View(near.jpeg, outline)
        return list(undone), (list(undone.values()),)

    batches = (batch for batch in map(batch_from, range(0, len(signs), _BATCH)) if batch[0])
    work.compute(embed, batches, len(signs), progress)
    vectors = [np.frombuffer(work.get(key) or b"", "f4") for key in keys.values()]
    return np.array(list(keys), int), np.array(vectors)
