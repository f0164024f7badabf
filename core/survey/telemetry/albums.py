"""A track from a folder of photos."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...base.geodesy import turn_deg
from ...base.tables import Table
from ...common.errors import UserError
from . import align
from .fixes import Fixes, to_fixes
from .photo_tags import read_tags
from .reading import Reading, to_track

_NEW_DRIVE_AFTER_S = 120


def from_photos(
    job: Reading, album: list[Path], log: Fixes | None, gps: Path | None
) -> list[Table]:
    tagged = [(path, tags) for path in album if (tags := job.attempt(read_tags, path))]
    fixes, folder = to_fixes(tags.fix for _, tags in tagged), album[0].parent
    if log is not None and gps and np.isfinite(fixes["utc_s"]).any():
        _place_by_log(job, fixes, log[job.cleaned(log, log["utc_s"], gps)], (str(folder), str(gps)))
    placed = np.flatnonzero(np.isfinite(fixes["lon"] + fixes["lat"]))
    if not len(placed):
        raise UserError(
            f"The photos in {folder} have no GPS position. Give a GPS log of the drive, or "
            "switch on location tagging in the camera."
        )
    if missing := [tagged[i][0].name for i in np.setdiff1d(np.arange(len(tagged)), placed)]:
        job.problems.append(f"Photos in {folder} without a position: {', '.join(missing[:30])}.")
    times_s = fixes["utc_s"][placed]
    if np.isnan(times_s).any():
        job.progress.warn(f"Some photos in {folder} have no time, so their names give the order.")
        times_s = np.arange(len(placed)) * 2.0
    order = np.argsort(times_s, kind="stable")
    placed, times_s = placed[order], times_s[order]
    # Photos that share a second are spread over it, in the order of their names.
    _, firsts, counts = np.unique(times_s, return_index=True, return_counts=True)
    ranks = np.arange(len(times_s)) - np.repeat(firsts, counts)
    times_s = times_s - times_s[0] + ranks / np.repeat(counts, counts)
    good = job.cleaned(fixes[placed], times_s, folder)
    placed, times_s = placed[good], times_s[good]
    table = to_track(fixes[placed], [str(tagged[i][0]) for i in placed], times_s, times_s)
    table["view_deg"][:] = [tagged[i][1].view_deg for i in placed]
    breaks = np.flatnonzero(np.diff(times_s) > _NEW_DRIVE_AFTER_S) + 1
    return [table.take(rows) for rows in np.split(np.arange(len(table)), breaks)]


def _place_by_log(job: Reading, photos: Fixes, log: Fixes, names: tuple[str, str]) -> None:
    photos["utc_s"] += job.offset_s
    spans_s = photos["utc_s"][:, None] + (-0.5, 0.5)
    shift_s = align.zone_shift_s(
        log["utc_s"], spans_s[np.isfinite(spans_s[:, 0])], names, job.progress
    )
    photos["utc_s"] += shift_s
    covered = align.covered_s(log["utc_s"], spans_s + shift_s) > 0
    for name, values in (
        ("lon", np.unwrap(log["lon"], period=360)),
        ("lat", log["lat"]),
        ("alt_m", log["alt_m"]),
    ):
        photos[name][covered] = np.interp(photos["utc_s"][covered], log["utc_s"], values)
    photos["lon"] = turn_deg(photos["lon"])
