"""Judging an inventory and handing it over."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..common.inventory.opening import reading
from ..common.progress import Progress
from ..common.text_tables import as_utf8, column_key
from .values import Values, optional_path


def assess_accuracy(values: Values, progress: Progress) -> dict[str, Any]:
    from ..base.roads import read_roads
    from ..base.tables import write_table
    from ..products.audit.assess import Rules, assess, result_layers
    from ..products.audit.points import read_points
    from ..products.audit.report import accuracy_report

    records, truths = (
        read_points(
            Path(values[name]),
            title,
            {
                r: values.get(f"{name}_{r.upper()}", "")
                for r in ("class", "type", "legend", "facing")
            },
            values.get(f"{name}_GROUPS") or [],
            progress,
        )
        for name, title in (("INVENTORY", "inventory"), ("TRUTH", "ground truth"))
    )
    for points, title in ((records, "inventory"), (truths, "ground truth")):
        if len(points) and (points.texts["class"] == "").all():
            progress.warn(f"The {title} has no classes. Choose its class field to score them.")
    segments, unlocated = (optional_path(values, name) for name in ("SEGMENTS", "UNLOCATED"))
    rules = Rules(values["RADIUS"], values["FACING_TOLERANCE"], values["CORRIDOR"])
    result = assess(
        records,
        truths,
        rules,
        values,
        read_roads(segments, "segment layer", areas_too=True) if segments else None,
        read_points(unlocated, "unlocated layer", {}, [], progress) if unlocated else None,
        values.get("LENGTH_KM"),
    )
    progress.advance(0.5)
    figures = result.overall
    progress.info(
        f"Within {rules.radius_m:g} m and {rules.tolerance_deg:g}°: recall {figures.recall}, "
        f"precision {figures.precision}, class accuracy {figures.class_accuracy}."
    )
    if len(records) and not figures.recall.hits:
        progress.warn("Nothing matches. Check the CRS of both layers, and what their facing means.")
    for table in result_layers(result.audit):
        write_table(Path(values[table.layout.name.upper()]), table)
    if report := optional_path(values, "REPORT"):
        names = {name: values[f"{name}_NAME"] for name in ("INVENTORY", "TRUTH")}
        text = accuracy_report(result, names, optional_path(values, "INVENTORY_FILE"))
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


def sample_segments(values: Values, progress: Progress) -> None:
    import numpy as np

    from ..base.roads import driven_roads, read_roads
    from ..base.tables import GEOMETRY, as_texts, positions, read_table, write_table
    from ..common.errors import UserError
    from ..common.schema import TRACK
    from ..products.audit.sampling import choose_segments, speed_strata

    track = read_table(Path(values["TRACK"]), TRACK)
    track.require(GEOMETRY)
    pieces = driven_roads(track, values["LENGTH"])
    strata = speed_strata(pieces.columns["speed_ms"])
    if bool(values.get("STRATA")) != bool(values.get("STRATUM_FIELD")):
        raise UserError("Choose both the layer that holds the strata and its field, or neither.")
    if layer := optional_path(values, "STRATA"):
        roads = read_roads(layer, "layer of strata", areas_too=True)
        column = roads.column(column_key(values["STRATUM_FIELD"]), "layer of strata")
        nearest = roads.nearest(positions(pieces.lines), values["LENGTH"] / 4 + 20)
        strata = np.array([*as_texts(column), "(outside the layer)"])[nearest].tolist()
    chosen = choose_segments(pieces, strata, int(values["COUNT"]), int(values["SEED"]), progress)
    write_table(Path(values["SEGMENTS"]), chosen)


def attach_to_roads(values: Values, progress: Progress) -> None:
    from ..base.roads import read_roads
    from ..base.tables import write_table
    from ..products.handover.on_roads import place_on_roads

    roads = read_roads(Path(values["ROADS"]), "road layer", values["ROAD_ID"])
    start_field, within_m = values.get("START_CHAINAGE") or "", values["DISTANCE"]
    places = place_on_roads(Path(values["ASSETS"]), roads, start_field, within_m, progress)
    write_table(Path(values["OUTPUT"]), places)


def summarise(values: Values, progress: Progress) -> dict[str, Any]:
    from ..products.handover.summary import survey_summary

    with reading(Path(values["INVENTORY"])) as inventory:
        text, figures = survey_summary(inventory, as_utf8(inventory.path.stem))
    if report := optional_path(values, "REPORT"):
        report.write_text(text, encoding="utf-8")
    return figures


def hand_over(values: Values, progress: Progress) -> None:
    from ..products.handover.copies import copy_for_others, write_plain_copies

    inventory, folder = Path(values["INVENTORY"]), Path(values["OUTPUT"])
    folder.mkdir()
    # Everything is made from one copy, so that it agrees even if someone is reviewing.
    copy_for_others(inventory, copy := folder / "copy.gpkg", values["WHOLE_FRAMES"])
    progress.advance(0.5)
    write_plain_copies(copy, folder, progress)
    copy = copy.replace(folder / inventory.name)
    summarise({"INVENTORY": copy, "REPORT": folder / "summary.html"}, progress)
