"""Turns an inventory's review into training labels."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ..base.geodesy import earth_centred_m
from ..base.inventory_tables import table_of
from ..base.tables import Table
from ..common.inventory.opening import reading
from ..common.schema import ASSET_LAYOUTS, Review

_IN_VIEW_M = 50.0


def apply_review(
    inventory: Path, frames: Table, detections: Table, reviewed_only: bool
) -> tuple[Table, Table, np.ndarray]:
    """The frames worth learning from, their labels, and which frames a person has judged."""
    with reading(inventory) as opened:
        layers = [table_of(opened, layout) for layout in ASSET_LAYOUTS]
    ids, classes, reviews = (
        np.concatenate([t[n] for t in layers]) for n in ("asset_id", "class", "review")
    )
    row_of = {number: row for row, number in enumerate(ids)}
    rows = np.array([row_of.get(number, -1) for number in detections["asset_id"]], int)
    # A record that was deleted counts as rejected.
    review = np.r_[reviews, [Review.REJECTED]][rows]
    judged = ~np.isin(review, ("", Review.UNREVIEWED))
    detections["class"][:] = np.where(judged, np.r_[classes, [""]][rows], detections["class"])
    in_judged = np.isin(frames["frame_id"], detections["frame_id"][judged])
    usable = np.ones(len(frames), bool)
    if reviewed_only:
        usable = in_judged & ~np.isin(frames["frame_id"], detections["frame_id"][~judged])
    # Frames that show an added asset without its mark would teach that it is background.
    tree, places = (
        KDTree(earth_centred_m(frames.lon_lat)),
        np.concatenate([t.lon_lat for t in layers]),
    )
    unmarked = np.zeros(len(frames), bool)
    for row in np.flatnonzero((reviews == Review.ADDED) & np.isfinite(places[:, 0])):
        near = tree.query_ball_point(earth_centred_m(places[[row]])[0], _IN_VIEW_M)
        unmarked[near] |= ~np.isin(frames["frame_id"][near], detections["frame_id"][rows == row])
    usable &= ~unmarked | np.isin(
        frames["frame_id"], detections["frame_id"][review == Review.ADDED]
    )
    return frames.take(usable), detections.take(review != Review.REJECTED), in_judged[usable]
