"""What the assets of an inventory mean."""

from __future__ import annotations

from pathlib import Path

from ..catalogue import Catalogue, catalogue_of
from ..errors import UserError
from ..inventory import store
from ..progress import Progress
from ..schema import FRAMES, SIGNS
from .values import Values, chosen_catalogue, chosen_models, optional_path


def describe(values: Values, progress: Progress) -> None:
    from dataclasses import replace

    from ..describing.describe import describe_inventory
    from ..work.pool import open_work

    output, models = (
        Path(values["OUTPUT"]),
        replace(chosen_models(values), catalogue=_catalogue(values)),
    )
    store.copy(Path(values["INVENTORY"]), output)
    with open_work() as work:
        describe_inventory(output, models, work, progress)


def map_speed_limits(values: Values, progress: Progress) -> None:
    from ..describing.speed_limits import speed_limits
    from ..tables import read_table, write_table

    unit = _catalogue(values).speed_unit
    frames, signs = (read_table(Path(values["INVENTORY"]), t, t.name) for t in (FRAMES, SIGNS))
    stretches = speed_limits(frames, signs, unit, values["LONGEST"])
    signed_m = stretches["length_m"][stretches["state"] == "signed"].sum()
    progress.info(
        f"A limit is signed on {signed_m:.0f} of {stretches['length_m'].sum():.0f} m driven."
    )
    write_table(Path(values["OUTPUT"]), stretches)


def export_osm(values: Values, progress: Progress) -> None:
    from ..handover.osm import write_osm
    from ..tables import read_table

    catalogue, signs = _catalogue(values), read_table(Path(values["INVENTORY"]), SIGNS, "signs")
    if catalogue.country != _catalogue({"INVENTORY": values["INVENTORY"]}).country:
        signs["code"][:] = ""  # those are another country's
    progress.info(f"Wrote {write_osm(signs, catalogue, Path(values['OUTPUT']))} nodes.")


def find_own_types(values: Values, progress: Progress) -> None:
    from ..describing import find_own
    from ..tables import write_table
    from ..work.pool import open_work

    inventory, folder = Path(values["INVENTORY"]), optional_path(values, "EXAMPLES")
    if bool(folder) == bool(values["DESCRIPTION"]):
        raise UserError("Give either example pictures or a description.")
    examples = find_own.example_files(folder, values["TYPE"]) if folder else {}
    described = values["TYPE"] or values["DESCRIPTION"], values["DESCRIPTION"]
    with open_work() as work:
        matches = find_own.find_own_types(
            inventory, examples, described, values["LEAST_LIKENESS"], work, progress
        )
    write_table(Path(values["MATCHES"]), matches)
    if relabelled := optional_path(values, "RELABELLED"):
        store.copy(inventory, relabelled)
        find_own.relabel(relabelled, matches)


def map_parking(values: Values, progress: Progress) -> None:
    from ..parking import survey
    from ..parking.cues import Cues
    from ..parking.evidence import Rule
    from ..roads import read_roads
    from ..tables import write_table
    from ..work.pool import open_work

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


def _catalogue(values: Values) -> Catalogue:
    """What is chosen now, else what the inventory was made with."""
    own = catalogue_of(store.read_settings(Path(values["INVENTORY"]), "country", "catalogue"))
    chosen = chosen_catalogue(values)
    return Catalogue(chosen.country or own.country, chosen.additions or own.additions)
