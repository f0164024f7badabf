"""Carries people's work over when a survey is mapped onto an inventory's file name."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import numpy as np

from ..geodesy import distances_m
from ..locating.passes import match_passes
from ..progress import Progress
from ..recognition.boxes import ious
from ..schema import ASSET_LAYOUTS, BOX
from ..tables import Table, groups
from . import store
from .editing import allow_edits, delete_rows, find_rows
from .merging import Merger
from .replacing import seal, touched_records

_SAME_POST_M = 1.0


def keep_review(earlier: Path, draft: Path, progress: Progress) -> None:
    """Rewrites `draft`: a record that someone has touched stays, in place of its new twin."""
    if not store.is_inventory(earlier) or not (touched := touched_records(earlier)):
        return
    both = draft.with_name(f"both-{draft.name}")
    merger = Merger(earlier, draft, both)
    with store.connect(both) as database:
        kept = {find_rows(database, layer, "fid", fid)[0]["asset_id"] for layer, fid in touched}
    repeated_drives = _share_frames(merger)
    same_asset, repeats = _by_detections(merger, kept)
    same_asset = _by_position(merger, kept - set(same_asset.values())) | same_asset
    _share_supports(merger, same_asset)
    _remove_all_but(both, merger, kept, repeated_drives)
    merger.append(same_asset, repeats)
    seal(both, touched)
    both.replace(draft)
    progress.info(
        f"{len(kept)} reviewed or edited records of {earlier.name} were kept, with their log; "
        f"{len(set(same_asset.values()))} of them were found again."
    )


def _share_frames(merger: Merger) -> list[float]:
    """A drive sampled just as before takes its old ids. Returns the numbers of those drives."""

    def drives(frames: Table) -> dict[tuple[tuple[str, float], ...], np.ndarray]:
        names = np.array([Path(source).name for source in frames["source"]], object)
        return {
            tuple(zip(names[rows], frames["video_s"][rows].round(3), strict=True)): rows
            for rows in groups(frames["drive"])
        }

    old, new = merger.old["frames"], merger.new["frames"]
    before, old_places, new_places = drives(old), old.lon_lat, new.lon_lat
    ids: dict[str, dict[float, float]] = {"frame_id": {}, "drive": {}}
    for pictures, rows in drives(new).items():
        same = before.get(pictures)
        if same is not None and distances_m(old_places[same], new_places[rows]).max() < 100:
            for key, known in ids.items():
                known.update(zip(new[key][rows], old[key][same], strict=True))
    for table in merger.new.values():
        for key in ids.keys() & table.columns.keys():
            table[key][:] = [ids[key].get(number, number) for number in table[key]]
    for new_drive, old_drive in ids["drive"].items():
        merger.cameras[f"{old_drive:.0f}"] = merger.cameras.pop(f"{new_drive:.0f}")
    return list(ids["drive"].values())


def _by_detections(merger: Merger, kept: set[float]) -> tuple[dict[float, float], set[float]]:
    """A new record is a kept one if most of its boxes are. This holds however that was changed."""
    old, new = merger.old["detections"], merger.new["detections"]
    old = old.take(np.isin(old["asset_id"], list(kept)))
    old_boxes, new_boxes = (np.stack([table[name] for name in BOX], -1) for table in (old, new))
    in_frame = {old["frame_id"][rows[0]]: rows for rows in groups(old["frame_id"])}
    owners = np.full(len(new), np.nan)
    for rows in groups(new["frame_id"]):
        if (others := in_frame.get(new["frame_id"][rows[0]])) is not None:
            overlaps = ious(new_boxes[rows], old_boxes[others])
            overlaps *= new["kind"][rows, None] == old["kind"][others]
            best = old["asset_id"][others[overlaps.argmax(axis=1)]]
            owners[rows] = np.where(overlaps.max(axis=1) > 0.5, best, np.nan)
    same_asset, repeats = {}, set[float]()
    for rows in groups(new["asset_id"]):
        known = rows[np.isfinite(owners[rows])]
        if 2 * len(known) >= len(rows):
            same_asset[new["asset_id"][rows[0]]] = Counter(owners[known]).most_common(1)[0][0]
            repeats.update(new["det_id"][known])
    return same_asset, repeats


def _by_position(merger: Merger, wanted: set[float]) -> dict[float, float]:
    """All old records take part, so that a kept one cannot claim its neighbour's twin."""
    items, same_asset = merger.found(merger.old) + merger.found(merger.new), {}
    for group in (group for group in match_passes(items) if len(group) == 2):
        was, now = (items[index].values for index in sorted(group))
        as_mapped = was["as_mapped"].split("|")[0]
        if was["asset_id"] in wanted and now["class"] in (was["class"], as_mapped):
            same_asset[now["asset_id"]] = was["asset_id"]
    return same_asset


def _share_supports(merger: Merger, same_asset: dict[float, float]) -> None:
    """The other panels of a kept sign's post stay on that post."""
    old, new = merger.old["signs"], merger.new["signs"]
    row_of = {number: row for row, number in enumerate(old["asset_id"])}
    old_places, new_places = old.lon_lat, new.lon_lat
    standing = set(merger.old["supports"]["support_id"])
    for rows in groups(new["support_id"]):
        for row in rows:
            at = row_of.get(same_asset.get(new["asset_id"][row]))
            if at is None or old["support_id"][at] not in standing:
                continue
            if distances_m(old_places[[at]], new_places[[row]])[0] < _SAME_POST_M:
                new["support_id"][rows] = old["support_id"][at]


def _remove_all_but(path: Path, merger: Merger, kept: set[float], repeated: list[float]) -> None:
    """Old drives stay only where a kept record was seen on them and they are not being replaced."""
    frames, detections = merger.old["frames"], merger.old["detections"]
    seen_in = detections["frame_id"][np.isin(detections["asset_id"], list(kept))]
    needed = set(frames["drive"][np.isin(frames["frame_id"], seen_in)]) - set(repeated)
    with store.connect(path, writing=True) as database:
        allow_edits(database)
        database.execute("CREATE TEMP TABLE kept (asset_id INTEGER PRIMARY KEY)")
        database.executemany("INSERT INTO kept VALUES (?)", [(int(n),) for n in kept])
        for table in (*(layout.name for layout in ASSET_LAYOUTS), "detections", "pictures"):
            database.execute(f"DELETE FROM {table} WHERE asset_id NOT IN kept")  # nosec B608
        for drive in set(frames["drive"]) - needed:
            for table in ("frames", "track"):
                delete_rows(database, table, "drive", drive)
