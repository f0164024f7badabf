"""The survey summary: what was driven, what was found and how far the review has come."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from ...base.drives import split_drives
from ...base.geodesy import distances_m, line_lengths_m
from ...base.inventory_tables import narrowed, standing_table, table_of
from ...base.page import figure, page, table, tag
from ...base.roads import driven_roads, driven_stretches
from ...base.tables import GEOMETRY, Table
from ...common.inventory.file import CLOSE_UP, Inventory
from ...common.review.queue import CONFIDENT_SCORE, build_queue, estimated_precision
from ...common.schema import ASSET_LAYOUTS, FRAMES, KIND_OF_LAYER, LINES, UNREAD, Review
from ..condition_report import screening_parts

_LISTED, _PICTURES = 200, 12
_FIELDS = ("asset_id", "class", "reason", "review", "legend_by", "screening")


def survey_summary(inventory: Inventory, name: str) -> tuple[str, dict[str, Any]]:
    """The page, and its main figures."""
    frames = table_of(inventory, FRAMES)
    layouts = [layout if layout == LINES else narrowed(layout, _FIELDS) for layout in ASSET_LAYOUTS]
    assets = {layout.name: table_of(inventory, layout) for layout in layouts}
    for records in assets.values():
        records["review"][records["review"] == ""] = Review.UNREVIEWED
    standing = {layout.name: standing_table(inventory, layout) for layout in layouts}
    reviews = np.concatenate([records["review"] for records in assets.values()])
    gaps, reviewed = list(_gaps(frames)), int((reviews != Review.UNREVIEWED).sum())
    km = driven_roads(frames, 100).lengths_m.sum() / 1000
    days = [_day(s) for s in np.sort(frames["utc"][np.isfinite(frames["utc"])])[:: len(frames)]]
    days += [_day(np.nanmax(frames["utc"]))] if days else []
    queue = build_queue(inventory)
    precision = estimated_precision(inventory, queue)
    overview: list[list[object]] = [
        ["Driven", " to ".join(dict.fromkeys(days)) or "unknown"],
        ["Road covered, each stretch counted once", f"{km:.2f} km"],
        ["Gaps without GPS", f"{len(gaps)}, {sum(gap[1] for gap in gaps) / 1000:.2f} km"],
        *([title.capitalize(), len(records)] for title, records in standing.items()),
        ["Unread legends", (standing["signs"]["legend_by"] == UNREAD).sum()],
        ["Reviewed", f"{reviewed} of {len(reviews)}"],
        [f"Precision of the {queue.confident} confident records", precision],
    ]
    parts = [
        table([name, ""], overview),
        tag(
            "p",
            "Counts leave out rejected and gone records. "
            "Precision is that of the records as mapped with a "
            f"score of {CONFIDENT_SCORE} or more, from the {precision.total} reviewed so far of a "
            f"random sample of {len(queue.sample)}, with its 95% interval. What is missing can be "
            "told only from independent ground truth, with Assess accuracy.",
        ),
        *(part for title, records in assets.items() for part in _counts(title, records)),
        *_line_lengths(standing["lines"]),
    ]
    if gaps:
        parts.append(tag("h2", "Road not covered"))
        parts.append(table(["Footage", "Length (m)", "From", "To"], gaps[:_LISTED]))
    parts += _condition(inventory, standing)
    messages = inventory.setting("messages", [])
    said = (m.removeprefix("warning: ") for m in messages if m.startswith("warning"))
    if warnings := list(dict.fromkeys(said)):
        parts.append(tag("h2", f"Warnings of the latest survey ({len(warnings)})"))
        parts.append(f"<ul>{''.join(tag('li', text) for text in warnings[:_LISTED])}</ul>")
    figures = {"KM": km, "GAPS": len(gaps), "REVIEWED": reviewed / max(len(reviews), 1)}
    return page("Survey summary", parts), figures


def _day(utc_s: float) -> str:
    return f"{datetime.fromtimestamp(utc_s, UTC):%Y-%m-%d}"


def _gaps(frames: Table) -> Iterator[list[Any]]:
    lon_lat, starts = frames.lon_lat, {rows[0] for rows in driven_stretches(frames)}
    for rows, _ in split_drives(frames):
        for at in np.flatnonzero(np.isin(rows[1:], list(starts))):
            ends = lon_lat[rows[at : at + 2]]
            if (length_m := round(distances_m(ends[:1], ends[1:])[0])) > 30:
                name = Path(frames["source"][rows[at]]).name
                yield [name, length_m, *(f"{lat:.5f}, {lon:.5f}" for lon, lat in ends)]


def _counts(title: str, records: Table) -> Iterator[str]:
    if not len(records):
        return
    key = "reason" if title == "unlocated" else "class"
    counts = Counter(zip(records[key], records["review"], strict=True))
    states = list(dict.fromkeys([*list(Review), *records["review"]]))
    rows = [
        [name.replace("_", " "), *(counts[name, state] or "" for state in states)]
        for name in sorted(set(records[key]))
    ]
    yield tag("h2", title.capitalize())
    yield table([key.capitalize(), *(state.capitalize() for state in states)], rows)


def _line_lengths(lines: Table) -> Iterator[str]:
    """From the geometry, which people may have edited."""
    if not len(lines):
        return
    totals_m: Counter[tuple[str, ...]] = Counter()
    looks = zip(lines["class"], lines["pattern"], lines["colour"], strict=True)
    for look, length_m in zip(looks, line_lengths_m(lines[GEOMETRY]), strict=True):
        totals_m[look] += length_m
    rows = [
        [*(word.replace("_", " ") or "unknown" for word in look), round(length_m)]
        for look, length_m in sorted(totals_m.items())
    ]
    yield tag("h2", "Metres of line")
    yield table(["Class", "Pattern", "Colour", "Length (m), with the gaps between dashes"], rows)


def _condition(inventory: Inventory, standing: dict[str, Table]) -> Iterator[str]:
    scores, ids, classes = (
        np.concatenate([standing[layer][name] for layer in KIND_OF_LAYER])
        for name in ("screening", "asset_id", "class")
    )
    yield from screening_parts(scores[np.isfinite(scores)])
    for row in np.argsort(scores)[: min(_PICTURES, int((scores < 0.7).sum()))]:
        pictures = inventory.pictures(int(ids[row])) if np.isfinite(ids[row]) else []
        caption = f"{ids[row]:.0f}: {classes[row]}, screening {scores[row]:.2f}"
        yield from [figure(p.jpeg, caption) for p in pictures if p.role == CLOSE_UP][:1]
