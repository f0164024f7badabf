"""What the assets of an inventory mean."""

from __future__ import annotations

from pathlib import Path

from ..common.catalogue import Catalogue, catalogue_of
from ..common.errors import UserError
from ..common.inventory.file import Inventory
from ..common.inventory.opening import reading
from ..common.inventory.outputs import to_revise
from ..common.progress import Progress
from ..common.schema import FRAMES, SIGNS, Status
from .values import Values, chosen_catalogue, chosen_models, optional_path


def describe(values: Values, progress: Progress) -> None:
    from dataclasses import replace

    from ..base.work.pool import open_work
    from ..survey.describing.describe import describe_inventory

    source = Path(values["INVENTORY"])
    with reading(source) as inventory:
        models = replace(chosen_models(values), catalogue=_catalogue(values, inventory))
    draft, target = Path(values["OUTPUT"]), optional_path(values, "OUTPUT_TARGET")
    with open_work() as work:
        describe_inventory(to_revise(source, draft, target), models, work, progress)


def map_speed_limits(values: Values, progress: Progress) -> None:
    from ..base.inventory_tables import standing_table, table_of
    from ..base.tables import write_table
    from ..products.speed_limits.stretches import speed_limits

    with reading(Path(values["INVENTORY"])) as inventory:
        unit = _catalogue(values, inventory).speed_unit
        frames, signs = table_of(inventory, FRAMES), standing_table(inventory, SIGNS)
    stretches = speed_limits(frames, signs, unit, values["LONGEST"])
    signed_m = stretches["length_m"][stretches["state"] == "signed"].sum()
    progress.info(
        f"A limit is signed on {signed_m:.0f} of {stretches['length_m'].sum():.0f} m driven."
    )
    write_table(Path(values["OUTPUT"]), stretches)


def export_osm(values: Values, progress: Progress) -> None:
    from ..base.inventory_tables import standing_table
    from ..products.handover.osm import write_osm

    with reading(Path(values["INVENTORY"])) as inventory:
        catalogue, signs = _catalogue(values, inventory), standing_table(inventory, SIGNS)
        if catalogue.country != catalogue_of(inventory).country:
            signs["code"][:] = ""  # those are another country's
    if (disputed := signs["status"] == Status.CHANGED).any():
        progress.warn(
            f"A later drive found {disputed.sum()} signs changed. They are left out until that is "
            "accepted or dismissed, in Review assets."
        )
    signs = signs.take(~disputed)
    progress.info(f"Wrote {write_osm(signs, catalogue, Path(values['OUTPUT']))} nodes.")


def find_own_types(values: Values, progress: Progress) -> None:
    from ..base.tables import write_table
    from ..base.work.pool import open_work
    from ..survey.describing import find_own

    inventory, folder = Path(values["INVENTORY"]), optional_path(values, "EXAMPLES")
    if bool(folder) == bool(values["DESCRIPTION"]):
        raise UserError("Give either example pictures or a description.")
    examples = find_own.example_files(folder, values["TYPE"]) if folder else {}
    described = values["TYPE"] or values["DESCRIPTION"], values["DESCRIPTION"]
    with open_work() as work, reading(inventory) as opened:
        matches = find_own.find_own_types(
            opened, examples, described, values["LEAST_LIKENESS"], work, progress
        )
    write_table(Path(values["MATCHES"]), matches)
    if relabelled := optional_path(values, "RELABELLED"):
        target = optional_path(values, "RELABELLED_TARGET")
        find_own.relabel(to_revise(inventory, relabelled, target), matches)


def map_parking(values: Values, progress: Progress) -> None:
    from ..base.roads import read_roads
    from ..base.tables import write_table
    from ..base.work.pool import open_work
    from ..products.parking import survey
    from ..products.parking.cues import Cues
    from ..products.parking.evidence import Rule

    layer, model = optional_path(values, "ROADS"), optional_path(values, "METER_MODEL")
    roads = read_roads(layer, "road layer", values["ROAD_ID"]) if layer else None
    cues = Cues(values["USE_KERBS"], values["USE_METERS"] or bool(model), model)
    rule = Rule(
        values["SIGN_WEIGHT"], values["METER_WEIGHT"], values["KERB_WEIGHT"], values["THRESHOLD"]
    )
    with open_work() as work:
        tables = survey.map_parking(
            Path(values["INVENTORY"]), roads, values["LENGTH"], cues, rule, work, progress
        )
    for name, table in zip(("SEGMENTS", "KERBS", "METERS"), tables, strict=True):
        write_table(Path(values[name]), table)


def _catalogue(values: Values, inventory: Inventory) -> Catalogue:
    """What is chosen now, else what the inventory was made with."""
    own = catalogue_of(inventory)
    chosen = chosen_catalogue(values)
    return Catalogue(chosen.country or own.country, chosen.additions or own.additions)
