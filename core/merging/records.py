"""Writes the incoming records into the inventory: as new ones, or into those that they repeat."""

from __future__ import annotations

from collections.abc import Collection

from ..common.inventory import authorship
from ..common.inventory.authorship import AsMapped
from ..common.inventory.file import ASSET_LAYERS, Inventory, Row
from ..common.inventory.structure import TABLES
from ..common.schema import BEST_VIEW, Review

# These say what an asset is. They stay or change together.
MEANING = (
    *("class", "type", "type_score", "name", "code", "legend", "legend_by", "plate"),
    *("rule", "rule_key", "rule_value", "pattern", "colour"),
)


def add_record(inventory: Inventory, layer: str, row: Row, entered: Collection[str]) -> None:
    fid = inventory.insert(layer, row)
    authorship.note_as_written(inventory, layer, inventory.rows(layer, fid=fid), entered)


def remove_record(inventory: Inventory, layer: str, asset_id: int) -> None:
    inventory.delete(layer, asset_id=asset_id)
    inventory.delete("as_written", layer=layer, id=asset_id)


def map_anew(inventory: Inventory, layer: str, stored: Row, row: Row) -> None:
    """The same footage again: its new values replace its old ones, but not people's."""
    entered = authorship.entered_fields(inventory, layer, stored)
    if stored["review"] not in (None, Review.UNREVIEWED) or entered & set(MEANING):
        entered |= set(MEANING)
    names = [*authorship.watched_fields(layer), *BEST_VIEW, "score"]
    values = {n: row[n] for n in names if n in row and n not in (*entered, "support_id")}
    if "as_mapped" in stored and "as_mapped" in row and "class" not in entered:
        mapped, now = AsMapped.of(stored), AsMapped.of(row)
        values["as_mapped"] = str(now._replace(lon=mapped.lon, lat=mapped.lat))
    authorship.write_as_survey(inventory, layer, stored, values)


def take_entries(inventory: Inventory, layer: str, stored: Row, row: Row, entered: set[str]) -> Row:
    """What people entered in the incoming record goes where nobody has entered anything.

    Returns the rest.
    """
    is_reviewed = row["review"] not in (None, Review.UNREVIEWED)
    if not (entered or is_reviewed):
        return {}
    taken = authorship.entered_fields(inventory, layer, stored)
    if stored["review"] not in (None, Review.UNREVIEWED):
        taken |= {"review", *MEANING}
    if entered & set(MEANING) or row["review"] == Review.CONFIRMED:
        entered = entered | set(MEANING) & row.keys()
    entries = {name: row[name] for name in entered - {"support_id", "qualifies"} if name in row}
    if is_reviewed:
        # To this inventory, an asset that was added to the survey is one that a person vouches for.
        entries["review"] = Review.CONFIRMED if row["review"] == Review.ADDED else row["review"]
    if taken & set(MEANING):
        taken |= set(MEANING)
    values = {
        name: value for name, value in entries.items() if name in stored and name not in taken
    }
    inventory.update(layer, values, fid=stored["fid"])
    stored.update(values)
    return {name: value for name, value in entries.items() if stored.get(name) != value}


def count_sightings(inventory: Inventory, layer: str, asset_id: int) -> None:
    select = "SELECT sum(views), sum(passes) FROM observations WHERE asset_id = ?"
    ((views, passes),) = inventory.query(select, asset_id)
    values = {"views": views, "passes": passes}
    own = {name: value for name, value in values.items() if value and name in TABLES[layer].names}
    inventory.update(layer, own, asset_id=asset_id)


def number_records(inventory: Inventory) -> None:
    """A record that someone drew has no id yet, and one that was copied has its original's."""
    seen = set()
    for layer in ASSET_LAYERS:
        for row in list(inventory.stream(layer, names=["fid", "asset_id"])):
            if not isinstance(row["asset_id"], int) or row["asset_id"] in seen:
                row["asset_id"] = inventory.reserve_ids("asset_id")
                inventory.update(layer, {"asset_id": row["asset_id"]}, fid=row["fid"])
            seen.add(row["asset_id"])
