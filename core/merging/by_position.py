"""Pairs the records of different drives by where they stand, in rounds from sure to rough."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.spatial import KDTree

from ..survey.locating.found import Found
from ..survey.locating.passes import cep_of, match_passes
from .sides import Record

_FIT_SIGMA_M = 0.25  # the part of a record's error that is the fit's; the rest is the receiver's
_LEAST_SIGMA_M = 0.02
_ROUGH_M = 15.0  # an unlocated record stands where its apparent size suggests
Pairs = dict[int, int]  # from new ids to old ones


def pair_by_position(old: Iterable[Record], new: Iterable[Record]) -> Pairs:
    """One to one."""
    old = [record for record in old if np.isfinite(record.xy_m).all()]
    new = [record for record in new if np.isfinite(record.xy_m).all()]
    pairs = _matched(
        *([r for r in side if r.is_located and not r.is_rejected] for side in (old, new))
    )
    # What is left over may be a false record again, but a real sign on its spot is not.
    for is_wanted, reach_of in (
        (_is_rejected_again, lambda a, b: np.hypot(a.error_m, b.error_m)),
        (_is_roughly_the_same, lambda a, b: _ROUGH_M),
    ):
        taken = set(pairs.values())
        free = [record for record in old if record.asset_id not in taken]
        waiting = [record for record in new if record.asset_id not in pairs]
        pairs |= _nearest(free, waiting, is_wanted, reach_of)
    return pairs


def _is_rejected_again(was: Record, now: Record) -> bool:
    if not (was.is_located and now.is_located and (was.is_rejected or now.is_rejected)):
        return False
    # A known type is news where the false record had none.
    as_before = was.look.may_be(now.look) and (was.look.sign_type or not now.look.sign_type)
    return bool(as_before) and np.cos(np.radians(was.bearing_deg - now.bearing_deg)) > 0.5


def _is_roughly_the_same(was: Record, now: Record) -> bool:
    if was.is_located and now.is_located:
        return False
    # A rough position is too little to reject a located record on, or to vouch for one.
    if (now.is_located and was.is_rejected) or (was.is_located and now.is_rejected):
        return False
    return was.look.may_be(now.look) or was.mapped_look.may_be(now.look)


def _matched(old: Sequence[Record], new: Sequence[Record]) -> Pairs:
    """As two passes of one survey are matched."""
    if not (old and new):
        return {}
    nearest_m, _ = KDTree([record.xy_m for record in new]).query([record.xy_m for record in old])
    furthest_m = _ROUGH_M + 3 * max(record.error_m for record in new)
    old = [
        r for r, near_m in zip(old, nearest_m, strict=True) if near_m < furthest_m + 3 * r.error_m
    ]
    records = [*old, *new]
    found = [_as_found(record, index >= len(old)) for index, record in enumerate(records)]
    return {
        records[max(group)].asset_id: records[min(group)].asset_id
        for group in match_passes(found)
        if len(group) == 2
    }


def _as_found(record: Record, is_new: bool) -> Found:
    sigma_m = max(min(_FIT_SIGMA_M, record.error_m / 2), _LEAST_SIGMA_M)
    return Found(
        record.kind,
        np.zeros(0, int),
        np.zeros(0),
        record.xy_m,
        sigma_m,
        record.look.asset_class,
        bearing_deg=record.bearing_deg,
        values={"type": record.look.sign_type, "height_m": record.height_m},
        drive=int(is_new),
        cep_m=cep_of(record.error_m, sigma_m),
    )


def _nearest(
    old: Sequence[Record],
    new: Sequence[Record],
    is_wanted: Callable[[Record, Record], bool],
    reach_of: Callable[[Record, Record], float],
) -> Pairs:
    if not (old and new):
        return {}
    nearby = KDTree([r.xy_m for r in old]).query_ball_point([r.xy_m for r in new], _ROUGH_M)
    candidates = []
    for now, indices in zip(new, nearby, strict=True):
        for was in (old[index] for index in indices):
            apart_m = np.hypot(*(was.xy_m - now.xy_m))
            if was.kind == now.kind and apart_m < reach_of(was, now) and is_wanted(was, now):
                candidates.append((apart_m, now.asset_id, was.asset_id))
    pairs: Pairs = {}
    taken = set()
    for _, new_id, old_id in sorted(candidates):
        if new_id not in pairs and old_id not in taken:
            pairs[new_id] = old_id
            taken.add(old_id)
    return pairs
