"""Judging an inventory and handing it over."""

from __future__ import annotations

from typing import Any

from ..common.inventory.opening import reading
from ..common.progress import Progress
from ..common.text_tables import as_utf8, column_key
from .parameters.accepting import (
    AssessAccuracy,
    AttachToRoads,
    HandOver,
    SampleSegments,
    SurveySummary,
)
from .parameters.reading import job


@job
def assess_accuracy(given: AssessAccuracy, progress: Progress) -> dict[str, Any]:
    from ..base.roads import read_roads
    from ..base.tables import write_table
    from ..products.audit.assess import Required, Rules, assess, result_layers
    from ..products.audit.points import Fields, read_points
    from ..products.audit.report import accuracy_report

    fields = Fields(
        given.inventory_class, given.inventory_type, given.inventory_legend, given.inventory_facing
    )
    records = read_points(given.inventory, "inventory", fields, given.inventory_groups, progress)
    fields = Fields(given.truth_class, given.truth_type, given.truth_legend, given.truth_facing)
    truths = read_points(given.truth, "ground truth", fields, given.truth_groups, progress)
    for points, title in ((records, "inventory"), (truths, "ground truth")):
        if len(points) and (points.texts["class"] == "").all():
            progress.warn(f"The {title} has no classes. Choose its class field to score them.")
    segments, unlocated = given.segments, given.unlocated
    rules = Rules(given.radius, given.facing_tolerance, given.corridor)
    result = assess(
        records,
        truths,
        rules,
        Required(
            given.min_recall,
            given.min_precision,
            given.min_class_accuracy,
            given.min_legend_rate,
            given.max_duplicate_rate,
            given.max_median_error,
            given.max_p95_error,
        ),
        read_roads(segments, "segment layer", areas_too=True) if segments else None,
        read_points(unlocated, "unlocated layer", Fields(), [], progress) if unlocated else None,
        given.length_km,
    )
    progress.advance(0.5)
    figures = result.overall
    progress.info(
        f"Within {rules.radius_m:g} m and {rules.tolerance_deg:g}°: recall {figures.recall}, "
        f"precision {figures.precision}, class accuracy {figures.class_accuracy}."
    )
    if len(records) and not figures.recall.hits:
        progress.warn("Nothing matches. Check the CRS of both layers, and what their facing means.")
    for path, table in zip(
        (given.matched, given.missed, given.false), result_layers(result.audit), strict=True
    ):
        write_table(path, table)
    if report := given.report:
        names = {"INVENTORY": given.inventory_name, "TRUTH": given.truth_name}
        text = accuracy_report(result, names, given.inventory_file)
        report.write_text(text, encoding="utf-8")
    shares = {name.upper(): s.value for name, s in vars(figures).items() if name != "errors_m"}
    return shares | {
        "AGREEMENT": figures.agreement.value,
        "MEDIAN_ERROR": figures.error_m(0.5),
        "P95_ERROR": figures.error_m(0.95),
        "COUNT_ERROR": figures.count_error,
        "COUNT_ERROR_PER_KM": result.count_error_per_km and result.count_error_per_km[0],
        "PASSED": all(check.passed for check in result.checks) if result.checks else None,
        "MATCH_RADIUS": rules.radius_m,
        "MATCH_FACING_TOLERANCE": rules.tolerance_deg,
    }


@job
def sample_segments(given: SampleSegments, progress: Progress) -> None:
    import numpy as np

    from ..base.roads import driven_roads, read_roads
    from ..base.tables import GEOMETRY, as_texts, positions, read_table, write_table
    from ..common.errors import UserError
    from ..common.schema import TRACK
    from ..products.audit.sampling import choose_segments, speed_strata

    track = read_table(given.track, TRACK)
    track.require(GEOMETRY)
    pieces = driven_roads(track, given.length)
    strata = speed_strata(pieces.columns["speed_ms"])
    if bool(given.strata) != bool(given.stratum_field):
        raise UserError("Choose both the layer that holds the strata and its field, or neither.")
    if layer := given.strata:
        roads = read_roads(layer, "layer of strata", areas_too=True)
        column = roads.column(column_key(given.stratum_field), "layer of strata")
        nearest = roads.nearest(positions(pieces.lines), given.length / 4 + 20)
        strata = np.array([*as_texts(column), "(outside the layer)"])[nearest].tolist()
    chosen = choose_segments(pieces, strata, given.count, given.seed, progress)
    write_table(given.segments, chosen)


@job
def attach_to_roads(given: AttachToRoads, progress: Progress) -> None:
    from ..base.roads import read_roads
    from ..base.tables import write_table
    from ..products.handover.on_roads import place_on_roads

    roads = read_roads(given.roads, "road layer", given.road_id)
    start_field, within_m = given.start_chainage, given.distance
    places = place_on_roads(given.assets, roads, start_field, within_m, progress)
    write_table(given.output, places)


@job
def summarise(given: SurveySummary, progress: Progress) -> dict[str, Any]:
    from ..products.handover.summary import survey_summary

    with reading(given.inventory) as inventory:
        text, figures = survey_summary(inventory, as_utf8(inventory.path.stem))
    if report := given.report:
        report.write_text(text, encoding="utf-8")
    return figures


@job
def hand_over(given: HandOver, progress: Progress) -> None:
    from ..products.handover.copies import copy_for_others, write_plain_copies

    inventory, folder = given.inventory, given.output
    folder.mkdir()
    # Everything is made from one copy, so that it agrees even if someone is reviewing.
    copy_for_others(inventory, copy := folder / "copy.gpkg", given.whole_frames)
    progress.advance(0.5)
    write_plain_copies(copy, folder, progress)
    copy = copy.replace(folder / inventory.name)
    summarise({"INVENTORY": copy, "REPORT": folder / "summary.html"}, progress)
