"""Locates the assets of one drive: track, correct the camera, and track again."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from ...base.tables import Table
from ...common.camera_settings import Settings
from ...common.classes import LINE, MARKING, SIGN, STOP_LINE
from ...common.errors import UserError
from ...common.progress import Progress
from ...common.schema import BOX, UNKNOWN_TYPE
from ..camera.mount import Mount
from .calibrate import MarkingEvidence, SignEvidence, calibrate, measure_noise, prior_spreads
from .found import Found
from .lines.across import lines_across
from .lines.along import lines_along
from .lines.strokes import Strokes
from .marking_views import MarkingViews, hull_points, outlines_px
from .markings import describe_markings, track_markings
from .rig import Correction, Rig
from .sign_fit import Noise, Sightings, fit_groups, height_priors
from .sign_tracks import SignTracker
from .signs import describe_signs

_OF_PHOTOS = Noise(heading_deg=3.0, pitch_deg=2.5, position_m=1.0)
_FIRST_LOOK_AT = 4000  # detections; enough to calibrate on
_BLOCK = 500  # detections
_LOOSENESS = (3.0, 1.5)  # of the noise in each round, so that a wrong camera still gives tracks
_COST_OF_A_LINK = 12  # about what one sighting may add to a track


def locate_drive(
    detections: Table, rig: Rig, given: Settings, name: str, progress: Progress
) -> tuple[list[Found], Correction]:
    """`detections` are in order of time. The results' rows refer to that table."""
    spreads = prior_spreads(rig, Mount.of(given))
    correction, doubts = Correction(), spreads
    noise = _OF_PHOTOS if rig.poses.photos else Noise()
    # Blocks from all along the drive, each long enough to hold whole tracks.
    rows = np.flatnonzero(detections["kind"] != LINE)
    every = math.ceil(len(rows) / _FIRST_LOOK_AT)
    rows = rows[np.arange(len(rows)) // _BLOCK % max(every, 1) == 0]
    sample = _Drive(detections.take(rows), rig.take(rows))
    for looseness in _LOOSENESS:
        loose = noise if rig.poses.photos else noise.scaled(looseness, looseness)
        signs, markings = sample.evidence(correction, loose)
        correction, doubts = calibrate(
            signs, markings, correction, spreads, noise, not rig.poses.photos
        )
    if signs:
        noise = measure_noise(signs, correction, noise)
    _report(rig, correction, doubts, name, progress)
    whole = sample if len(rows) == len(detections) else _Drive(detections, rig)
    found = whole.describe(correction, noise, Correction(*doubts))
    found += _lines(detections, rig, correction, Correction(*doubts))
    for item in found:
        times_s = rig.poses.times_s[rig.frames[item.rows]]
        item.span_s = times_s.min(), times_s.max()
    return found, correction


def _lines(detections: Table, rig: Rig, correction: Correction, doubts: Correction) -> list[Found]:
    rows = np.flatnonzero(detections["kind"] == LINE)
    if not len(rows):
        return []
    strokes = Strokes.of(detections.take(rows), rig.take(rows), correction, _range_doubt(doubts))
    is_across = strokes.detections["class"] == STOP_LINE
    found = [
        *lines_along(strokes, np.flatnonzero(~is_across)),
        *lines_across(strokes, np.flatnonzero(is_across)),
    ]
    for item in found:
        item.rows = rows[item.rows]
    return found


def _range_doubt(doubts: Correction) -> float:
    """The share by which every distance on the road may be wrong."""
    return float(np.hypot(doubts.log_focal, doubts.log_height))


def locate_signs(detections: Table, rig: Rig, correction: Correction) -> list[Found]:
    """With a camera that has been corrected already."""
    noise = _OF_PHOTOS if rig.poses.photos else Noise()
    return _Drive(detections, rig).describe(correction, noise, Correction())


def locate_one(detections: Table, rig: Rig, correction: Correction) -> Found:
    """From views that a person says are all of one asset."""
    drive, track = _Drive(detections, rig), [np.arange(len(detections))]
    if len(drive.signs):
        noise = _OF_PHOTOS if rig.poses.photos else Noise()
        seen = Sightings.of(rig, drive.boxes, drive.priors, correction, noise)
        return describe_signs(detections, rig, correction, seen, track, 0.0, doubting=False)[0]
    views = MarkingViews.of(rig, drive.hulls_px, correction)
    if not views.on_the_road.any():
        raise UserError("That is too far off to place on the road. Mark it in a nearer frame.")
    return describe_markings(detections, drive.outlines, rig, correction, views, track, 0.0)[0]


def agreement(detections: Table, rig: Rig) -> float:
    """How well the sightings of signs fit together under a rig, to choose between rigs."""
    rows = np.flatnonzero(detections["kind"] == SIGN)[:_FIRST_LOOK_AT]
    if not len(rows):
        return 0.0
    seen, tracks = _Drive(detections.take(rows), rig.take(rows)).sign_tracks(
        Correction(), _OF_PHOTOS
    )
    return len(rows) - len(tracks) - float(fit_groups(seen, tracks).costs.sum()) / _COST_OF_A_LINK


class _Drive:
    def __init__(self, detections: Table, rig: Rig) -> None:
        self.sign_rows, self.marking_rows = (
            np.flatnonzero(detections["kind"] == k) for k in (SIGN, MARKING)
        )
        self.signs, self.sign_rig = detections.take(self.sign_rows), rig.take(self.sign_rows)
        self.boxes = np.stack([self.signs[name] for name in BOX], -1)
        self.priors = height_priors(self.signs["class"])
        types = np.where(self.signs["type"] == UNKNOWN_TYPE, "", self.signs["type"])
        looks = [
            np.unique(np.r_[[""], names], return_inverse=True)[1][1:]
            for names in (self.signs["class"], types)
        ]
        frames = self.sign_rig.frames
        self.track_signs = SignTracker(frames, rig.poses.dist_m[frames], np.stack(looks, -1))
        self.markings, self.marking_rig = (
            detections.take(self.marking_rows),
            rig.take(self.marking_rows),
        )
        self.outlines = outlines_px(self.markings)
        self.hulls_px = hull_points(self.outlines)

    def evidence(
        self, correction: Correction, noise: Noise
    ) -> tuple[SignEvidence | None, MarkingEvidence | None]:
        signs = markings = None
        if len(self.signs):
            tracks = self.sign_tracks(correction, noise)[1]
            signs = SignEvidence.of(self.sign_rig, self.boxes, self.priors, tracks)
        if len(self.markings):
            markings = MarkingEvidence.of(
                self.marking_rig, self.hulls_px, *self._marking_tracks(correction)
            )
        return signs, markings

    def describe(self, correction: Correction, noise: Noise, doubts: Correction) -> list[Found]:
        signs, markings = [], []
        if len(self.signs):
            seen, tracks = self.sign_tracks(correction, noise)
            signs = describe_signs(
                self.signs, self.sign_rig, correction, seen, tracks, doubts.log_focal
            )
        if len(self.markings):
            views, tracks = self._marking_tracks(correction)
            doubt = _range_doubt(doubts)
            markings = describe_markings(
                self.markings, self.outlines, self.marking_rig, correction, views, tracks, doubt
            )
        for items, rows in ((signs, self.sign_rows), (markings, self.marking_rows)):
            for item in items:
                item.rows = rows[item.rows]
        return signs + markings

    def sign_tracks(
        self, correction: Correction, noise: Noise
    ) -> tuple[Sightings, list[np.ndarray]]:
        seen = Sightings.of(self.sign_rig, self.boxes, self.priors, correction, noise)
        return seen, self.track_signs(seen)

    def _marking_tracks(self, correction: Correction) -> tuple[MarkingViews, list[np.ndarray]]:
        views = MarkingViews.of(self.marking_rig, self.hulls_px, correction)
        return views, track_markings(views, self.marking_rig, self.markings["class"])


def _report(
    rig: Rig, correction: Correction, doubts: np.ndarray, source: str, progress: Progress
) -> None:
    camera, name = rig.camera(rig.which[0], correction), Path(source).name or "the drive"
    progress.info(
        f"Located from {name} with: field of view {camera.lens.hfov_deg:.1f}°, pitch "
        f"{camera.pitch_deg:.1f}°, yaw {camera.yaw_deg:.1f}°, roll {camera.roll_deg:.1f}°, height "
        f"{camera.height_m:.2f} m, GPS lag {correction.lag_s:+.2f} s."
    )
    if correction.lag_s:
        progress.warn(
            f"The video clock of {name} is {correction.lag_s:+.2f} s off the GPS. Assets were "
            "corrected for that; add it to the time offset to correct the frames too."
        )
    if rig.lens.is_guessed:
        progress.warn(
            f"The lens of {name} is unknown, and was estimated from the drive to within "
            f"{2 * Correction(*doubts).log_focal:.0%}. `error_m` allows for that. Choose a camera "
            "preset or enter `hfov_deg` for better positions."
        )
