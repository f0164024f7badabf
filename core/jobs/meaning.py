"""What the assets of an inventory mean."""

from __future__ import annotations

from ..common.catalogue import Catalogue, catalogue_of
from ..common.errors import UserError
from ..common.inventory.file import Inventory
from ..common.inventory.opening import reading
from ..common.inventory.outputs import to_revise
from ..common.progress import Progress
from ..common.schema import FRAMES, SIGNS, Status
from .parameters.choices import CatalogueChoice
from .parameters.meaning import DescribeAssets, ExportOsm, FindOwnTypes, MapParking, SpeedLimits
from .parameters.reading import job


@job
def describe(given: DescribeAssets, progress: Progress) -> None:
    from dataclasses import replace

    from ..base.work.pool import open_work
    from ..survey.describing.describe import describe_inventory

    source = given.inventory
    with reading(source) as inventory:
        models = replace(given.models(), catalogue=_catalogue(given, inventory))
    draft, target = given.output, given.output_target
    with open_work() as work:
        describe_inventory(to_revise(source, draft, target), models, work, progress)


@job
def map_speed_limits(given: SpeedLimits, progress: Progress) -> None:
    from ..base.inventory_tables import standing_table, table_of
    from ..base.tables import write_table
    from ..products.speed_limits.stretches import speed_limits

    with reading(given.inventory) as inventory:
        unit = _catalogue(given, inventory).speed_unit
        frames, signs = table_of(inventory, FRAMES), standing_table(inventory, SIGNS)
    stretches = speed_limits(frames, signs, unit, given.longest)
    signed_m = stretches["length_m"][stretches["state"] == "signed"].sum()
    progress.info(
        f"A limit is signed on {signed_m:.0f} of {stretches['length_m'].sum():.0f} m driven."
    )
    write_table(given.output, stretches)


@job
def export_osm(given: ExportOsm, progress: Progress) -> None:
    from ..base.inventory_tables import standing_table
    from ..products.handover.osm import write_osm

    with reading(given.inventory) as inventory:
        catalogue, signs = _catalogue(given, inventory), standing_table(inventory, SIGNS)
        if catalogue.country != catalogue_of(inventory).country:
            signs["code"][:] = ""  # those are another country's
    if (disputed := signs["status"] == Status.CHANGED).any():
        progress.warn(
            f"A later drive found {disputed.sum()} signs changed. They are left out until that is "
            "accepted or dismissed, in Review assets."
        )
    signs = signs.take(~disputed)
    progress.info(f"Wrote {write_osm(signs, catalogue, given.output)} nodes.")


@job
def find_own_types(given: FindOwnTypes, progress: Progress) -> None:
    from ..base.tables import write_table
    from ..base.work.pool import open_work
    from ..survey.describing import find_own

    inventory, folder = given.inventory, given.examples
    if bool(folder) == bool(given.description):
        raise UserError("Give either example pictures or a description.")
    examples = find_own.example_files(folder, given.type) if folder else {}
    described = given.type or given.description, given.description
    with open_work() as work, reading(inventory) as opened:
        matches = find_own.find_own_types(
            opened, examples, described, given.least_likeness, work, progress
        )
    write_table(given.matches, matches)
    if relabelled := given.relabelled:
        target = given.relabelled_target
        find_own.relabel(to_revise(inventory, relabelled, target), matches)


@job
def map_parking(given: MapParking, progress: Progress) -> None:
    from ..base.roads import read_roads
    from ..base.tables import write_table
    from ..base.work.pool import open_work
    from ..products.parking import survey
    from ..products.parking.cues import Cues
    from ..products.parking.evidence import Rule

    layer, model = given.roads, given.meter_model
    roads = read_roads(layer, "road layer", given.road_id) if layer else None
    cues = Cues(given.use_kerbs, given.use_meters or bool(model), model)
    rule = Rule(given.sign_weight, given.meter_weight, given.kerb_weight, given.threshold)
    with open_work() as work:
        tables = survey.map_parking(
            given.inventory, roads, given.length, cues, rule, work, progress
        )
    for path, table in zip((given.segments, given.kerbs, given.meters), tables, strict=True):
        write_table(path, table)


def _catalogue(given: CatalogueChoice, inventory: Inventory) -> Catalogue:
    """What is chosen now, else what the inventory was made with."""
    own = catalogue_of(inventory)
    chosen = given.opened_catalogue()
    return Catalogue(chosen.country or own.country, chosen.additions or own.additions)
