"""Pairs lane and edge lines. Two drives seldom begin and end a line at the same place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..base.tables import groups
from ..survey.locating.lines.overlaps import STRETCH_M, Samples, match_samples
from ..survey.locating.passes import CEP_PER_SIGMA, cep_of
from .by_position import Pairs
from .sides import Record, Side

_FIT_SIGMA_M = 0.15
_LEAST_SHARE = 0.5


@dataclass(frozen=True)
class Course:
    record: Record
    line_m: shapely.LineString


@dataclass(frozen=True)
class Overlap:
    """An incoming line, sample by sample."""

    course: Course
    along_m: np.ndarray
    old_ids: np.ndarray  # of the inventory's line that is the same paint, or 0


def courses_of(side: Side) -> list[Course]:
    """A line that someone has drawn in several parts has a course for each."""
    return [
        Course(record, shapely.transform(part, side.plane.to_metres))
        for record in side.records.values()
        if record.has_a_course
        for part in shapely.get_parts(record.geometry)
        if part.geom_type == "LineString" and part.length > 0
    ]


def overlaps(old: Sequence[Course], new: Sequence[Course], survey: Side) -> list[Overlap]:
    if new:
        reach = shapely.box(*shapely.total_bounds([c.line_m for c in new])).buffer(STRETCH_M)
        old = [course for course in old if reach.intersects(course.line_m)]
    if not (old and new and len(survey.frames)):
        return []
    before, now = _samples(old), _samples(new)
    frames = KDTree(np.nan_to_num(survey.frames_m, nan=1e9)).query(now.xy_m)[1]
    keys = np.c_[survey.frames["drive"][frames], survey.frames["dist_m"][frames] // STRETCH_M]
    stretches = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    old_sigma_m = np.median([_sigma_m(course) for course in old])
    sigmas_m = np.hypot([_sigma_m(course) for course in new], old_sigma_m)[now.lines]
    matches = match_samples(now, before, sigmas_m, lambda a, _: stretches[a])
    old_ids = np.array([course.record.asset_id for course in old])[before.lines]
    met = np.where(matches >= 0, old_ids[matches], 0)
    return [
        Overlap(course, now.along_m[rows], met[rows])
        for course, rows in zip(new, groups(now.lines), strict=True)
    ]


def pair_by_course(old: Sequence[Course], new: Sequence[Course], survey: Side) -> Pairs:
    """Several incoming lines may be one old one. That which says most of it comes first."""
    old_by_id = {course.record.asset_id: course for course in old}
    candidates = []
    for overlap in overlaps(old, new, survey):
        ids, counts = np.unique(overlap.old_ids[overlap.old_ids > 0], return_counts=True)
        if counts.sum() < _LEAST_SHARE * len(overlap.old_ids):
            continue
        was, now = old_by_id[ids[counts.argmax()]], overlap.course
        # Another look on a small part of a line is a line of its own, and no change of the whole.
        is_whole = now.line_m.length >= _LEAST_SHARE * was.line_m.length
        if was.record.look.may_be(now.record.look) or (is_whole and not was.record.is_rejected):
            candidates.append((now.line_m.length, now.record.asset_id, was.record.asset_id))
    return {new_id: old_id for _, new_id, old_id in sorted(candidates, reverse=True)}


def _samples(courses: Sequence[Course]) -> Samples:
    looks = [(course.record.look.sign_type, course.record.look.legend) for course in courses]
    return Samples.of([course.line_m for course in courses], looks)


def _sigma_m(course: Course) -> float:
    return float(
        np.hypot(cep_of(course.record.error_m, _FIT_SIGMA_M) / CEP_PER_SIGMA, _FIT_SIGMA_M)
    )
