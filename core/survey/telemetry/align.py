"""Matches a camera's clock to a GPS log."""

from __future__ import annotations

import numpy as np

from ...base.timestamps import format_time
from ...common.errors import UserError
from ...common.progress import Progress

_ZONES_H = (*range(-12, 15), -9.5, -3.5, 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5, 12.75)
_LONGEST_GAP_S = 60


def covered_s(log_s: np.ndarray, spans_s: np.ndarray) -> np.ndarray:
    """How much of each span (rows of start and end) the log's sorted times cover."""
    steps = np.diff(log_s)
    logged = np.r_[0, np.cumsum(np.where(steps <= _LONGEST_GAP_S, steps, 0))]
    return np.diff(np.interp(spans_s, log_s, logged), axis=1)[:, 0]


def zone_shift_s(
    log_s: np.ndarray, spans_s: np.ndarray, names: tuple[str, str], progress: Progress
) -> float:
    """What to add to the camera's clock: nothing, or the one time-zone shift that fits.

    All recordings of a camera are judged together, because they share its clock.
    """
    footage, log = names
    overlaps = {
        -3600.0 * hours: covered_s(log_s, spans_s - 3600 * hours).sum() for hours in _ZONES_H
    }
    best = max(overlaps.values())
    # A shift under which the log misses much more of the footage is no real rival.
    fitting = [shift for shift, overlap in overlaps.items() if overlap > 0.9 * best]
    if 0 in fitting or overlaps[0] > 0.5 * best:
        if rivals := [shift for shift in fitting if shift]:
            progress.warn(
                f"The clock of {footage} was taken as UTC. {log} is so long that local time would "
                f"fit as well ({_listed(rivals)}). If the camera was set to local time, every "
                "asset is misplaced: check one against its frame, and enter the time offset."
            )
        return 0.0
    if len(fitting) == 1:
        progress.warn(
            f"The clock of {footage} seems to be in local time. It was shifted by "
            f"{fitting[0] / 3600:+g} h, the only time zone in which it overlaps {log}."
        )
        return fitting[0]
    remedy = f"Several time zones would fit: enter the right time offset ({_listed(fitting)})."
    raise UserError(no_overlap_message(log_s, spans_s, names, remedy if fitting else ""))


def no_overlap_message(
    log_s: np.ndarray, spans_s: np.ndarray, names: tuple[str, str], remedy: str = ""
) -> str:
    start, end = spans_s.min(), spans_s.max()
    remedy = remedy or (
        "Choose the log of this drive or, if the camera's clock was wrong, enter a time offset: "
        f"adding {log_s[0] - start:+.0f} s would make both start together."
    )
    return (
        f"{names[0]} ({format_time(start)} to {format_time(end)}) does not overlap the GPS log "
        f"{names[1]} ({format_time(log_s[0])} to {format_time(log_s[-1])} UTC). {remedy}"
    )


def _listed(shifts_s: list[float]) -> str:
    return ", ".join(f"{shift:+.0f} s" for shift in sorted(shifts_s))
