"""The accuracy report: an inventory against its ground truth."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np

from ...base.page import chart, figure, page, table, tag
from ...common.intervals import Share
from ...common.inventory.opening import best_close_up
from ..condition_report import screening_parts
from .assess import Assessment, Check
from .figures import Audit, Figures
from .matching import MATCH

_PICTURES, _SEGMENTS = 24, 500


def accuracy_report(result: Assessment, names: dict[str, str], inventory: Path | None) -> str:
    """`names` holds those of the two layers. Pictures come from `inventory`."""
    rules, audit, overall = result.rules, result.audit, result.overall
    matching = (
        f"Matched one to one within {rules.radius_m:g} m and {rules.tolerance_deg:g}° of facing."
    )
    unfaced = int(np.isnan(audit.matching.turns_deg).sum())
    parts = [
        tag("p", f"{names['INVENTORY']} against {names['TRUTH']}, assessed on {date.today()}."),
        tag(
            "p",
            f"{matching} Class is scored, not matched on. "
            + (f"{unfaced} pairs lack a facing, and matched by distance alone. " if unfaced else "")
            + "Ranges are 95% confidence intervals, which treat each asset as independent.",
        ),
        *_verdict(result.checks),
        tag("h2", "Figures"),
        table(["Figure", "Result", "Cases", "Meaning"], _figure_rows(result), "noted"),
    ]
    if len(overall.errors_m):
        errors_m = np.sort(overall.errors_m)
        line = ("", np.r_[0, errors_m], np.arange(len(errors_m) + 1) / len(errors_m))
        widest = next(w for w in (0.5, 1, 2.5, 5, 10, 25, errors_m[-1]) if w >= errors_m[-1])
        parts.append(chart("Location error (m)", "Share of matches within it", [line], widest))
    breakdowns: dict[str, tuple[np.ndarray | None, np.ndarray | None]] = {
        "class": (audit.records.texts["class"], audit.truths.texts["class"])
    }
    if (audit.truths.texts["type"] != "").any():
        breakdowns["true type"] = (None, audit.truths.texts["type"])
    for name in audit.records.groups | audit.truths.groups:
        breakdowns[name] = (audit.records.groups.get(name), audit.truths.groups.get(name))
    for name, columns in breakdowns.items():
        parts += [tag("h2", f"By {name}"), tag("p", matching)]
        parts.append(_breakdown(name, audit.by_group(*columns)))
    parts += [*_confusions(audit), *_by_segment(result, matching), *_rules_and_condition(audit)]
    return page("Accuracy of the inventory", [*parts, *_false_records(audit, inventory)])


def _verdict(checks: list[Check]) -> Iterator[str]:
    if not checks:
        return
    failed = sum(not check.passed for check in checks)
    yield (
        tag("p", f"Fail: {failed} of {len(checks)} requirements are not met.", "fail")
        if failed
        else tag("p", "Pass: every requirement is met.", "pass")
    )
    rows = [
        [
            check.title,
            f"{'at least' if check.is_minimum else 'at most'} {check.required:g}",
            "–" if check.measured is None else f"{check.measured:.3f}",
            "Fail: nothing to measure it on"
            if check.measured is None
            else ("Pass" if check.passed else "Fail")
            + ("" if check.certain else ", but the sample is too small to be sure"),
        ]
        for check in checks
    ]
    yield table(["Requirement", "Required", "Measured", "Result"], rows, "noted")


def _figure_rows(result: Assessment) -> Iterator[list[object]]:
    figures = result.overall
    for title, share, meaning in (
        ("Recall", figures.recall, "True assets that have a record"),
        ("Precision", figures.precision, "Records that match a true asset"),
        ("Class accuracy", figures.class_accuracy, "Matches of the right class"),
        ("Type accuracy", figures.type_accuracy, "Matches of the right type; unknown is wrong"),
        ("Legend read rate", figures.legend_rate, "Matches with a true legend that is read right"),
        ("Facing accuracy", figures.facing_accuracy, "Pairs within the radius that face alike"),
        ("Duplicate rate", figures.duplicate_rate, "Records that repeat a matched asset"),
        ("False merge rate", figures.false_merge_rate, "True assets missed beside another's match"),
        ("Agreement", figures.agreement, "Rows of both layers that match; for two field surveys"),
    ):
        yield [title, share, f"{share.hits} of {share.total}", meaning]
    for title, quantile in (("Median location error", 0.5), ("95th percentile", 0.95)):
        yield [title, _error(figures, quantile), len(figures.errors_m), "Of the matches"]
    counts = f"{figures.precision.total} for {figures.recall.total}"
    excess = figures.count_error / figures.recall.total
    yield [
        "Count error",
        f"{figures.count_error:+d} ({excess:+.1%})",
        counts,
        "Records less truths",
    ]
    if per_km := result.count_error_per_km:
        text = f"{per_km[0]:+.2f}" + ("" if np.isnan(per_km[1]) else f" ± {per_km[1]:.2f}")
        yield ["Count error per km", text, f"{result.lengths_km.sum():.2f} km", ""]
    else:
        yield ["Count error per km", "–", "", "Needs sample segments, or the length surveyed"]


def _error(figures: Figures, quantile: float) -> str:
    if (value := figures.error_m(quantile)) is None:
        return "–"
    low, high = figures.error_interval_m(quantile)
    return f"{value:.2f} m ({low:.2f}{f'–{high:.2f}' if np.isfinite(high) else ' or more'})"


def _breakdown(name: str, groups: dict[str, Figures]) -> str:
    shares = {
        "Recall": "recall",
        "Precision": "precision",
        "Class right": "class_accuracy",
        "Type right": "type_accuracy",
        "Legend read": "legend_rate",
        "Facing right": "facing_accuracy",
        "Duplicates": "duplicate_rate",
        "False merges": "false_merge_rate",
    }
    shown = {
        t: key for t, key in shares.items() if any(vars(f)[key].total for f in groups.values())
    }

    def cells(figures: Figures) -> list[object]:
        rates: list[Share] = [vars(figures)[key] for key in shown.values()]
        texts = [*map(str, rates), _error(figures, 0.5)]
        counts = [figures.recall.total or "–", figures.precision.total or "–"]
        return [*counts, *(text.replace(" (", "\n(") for text in texts)]

    header = [name.capitalize(), "True", "Records", *shown, "Median error"]
    return table(
        header, ([value.replace("_", " "), *cells(f)] for value, f in groups.items()), "wide"
    )


def _confusions(audit: Audit) -> Iterator[str]:
    found = audit.matching
    counted = audit.truth_segments[found.truths] >= 0
    wrong: Counter[tuple[str, str, str]] = Counter()
    for name in ("class", "type", "legend"):
        true = audit.truths.texts[name][found.truths[counted]]
        stated = audit.records.texts[name][found.records[counted]]
        if (stated != "").any():
            wrong.update((name, t, s or "–") for t, s in zip(true, stated, strict=True) if t != s)
    rows = [[name, count, f"{t} → {s}"] for (name, t, s), count in wrong.most_common() if t][:20]
    if rows:
        yield tag("h2", "Commonest wrong readings")
        yield table(["Field", "Matches", "True → recorded"], rows, "noted")


def _by_segment(result: Assessment, matching: str) -> Iterator[str]:
    if len(result.segment_names) == 1 and not result.counts[:, 3].any():
        return
    yield tag("h2", "By segment")
    unlocated = "Unlocated sightings are counted at their rough positions, if they were given."
    yield tag("p", f"{matching} {unlocated}")
    order = np.arange(len(result.counts))
    if len(order) > _SEGMENTS:
        yield tag("p", f"The {_SEGMENTS} of {len(order)} segments with the most missed assets.")
        order = np.argsort(result.counts[:, 2] - result.counts[:, 0], kind="stable")[:_SEGMENTS]
    rows = []
    for row in order:
        true, records, matches, unplaced = result.counts[row].tolist()
        km = result.lengths_km[row]
        per_km = f"{(records - true) / km:+.1f}" if km else "–"
        cells = [f"{km:.2f}" if km else "–", true, records, true - matches, records - matches]
        rows.append([result.segment_names[row], *cells, per_km, unplaced])
    header = ["Segment", "km", "True", "Records", "Missed", "False", "Count error/km", "Unlocated"]
    yield table(header, rows)


def _rules_and_condition(audit: Audit) -> Iterator[str]:
    counted = audit.record_segments >= 0
    if (rules := audit.records.texts["rule"][counted] != "").any():
        yield tag("h2", "Rules")
        yield tag(
            "p",
            f"{rules.sum()} of {len(rules)} records state a rule. A rule follows from type, legend "
            "and facing, so it is right only where those three are.",
        )
    texts = audit.records.texts["screening"][counted]
    yield from screening_parts(
        np.array([t for t in texts if t.replace(".", "", 1).isdigit()], float)
    )


def _false_records(audit: Audit, inventory: Path | None) -> Iterator[str]:
    states, texts = audit.matching.record_states, audit.records.texts
    rows = np.flatnonzero((states != MATCH) & (audit.record_segments >= 0))
    figures = []
    for row in rows[:_PICTURES]:
        number = texts["asset_id"][row]
        picture = best_close_up(inventory, int(number)) if inventory and number.isdigit() else None
        caption = f"{number}: {texts['class'][row]}, {states[row].replace('_', ' ')}"
        figures += [figure(picture.jpeg, caption)] if picture else []
    if figures:
        yield tag("h2", f"Records without a match: {len(figures)} of {len(rows)}")
        yield from figures
