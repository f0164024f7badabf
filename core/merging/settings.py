"""Merges what belongs to a whole inventory: its country, its cameras and its log of decisions."""

from __future__ import annotations

from ..common.catalogue import Catalogue
from ..common.inventory.file import Inventory
from ..common.progress import Progress
from .copying import Copier

_OF_THE_LATEST_SURVEY = ("plugin_version", "mapped_utc", "survey", "messages")


def shared_catalogue(own: Catalogue, incoming: Catalogue, progress: Progress) -> Catalogue:
    """The inventory's country and rows stay. The survey's fill in what it lacks."""
    if own.country and incoming.country not in ("", own.country):
        progress.warn(
            f"The survey is for {incoming.country}, but the inventory is for {own.country}. "
            "Its codes and units are used. Describe assets changes the country of all records."
        )
    known = {row["type"] for row in own.additions}
    further = [row for row in incoming.additions if row["type"] not in known]
    return Catalogue(own.country or incoming.country, [*own.additions, *further])


def merge_settings(old: Inventory, new: Inventory, copier: Copier, catalogue: Catalogue) -> None:
    incoming = new.setting("cameras", {})
    cameras = {str(copier.shifted("drive", int(drive))): incoming[drive] for drive in incoming}
    old.set_settings(
        {key: value for key in _OF_THE_LATEST_SURVEY if (value := new.setting(key)) is not None}
        | {
            "surveys": old.setting("surveys", []) + new.setting("surveys", []),
            "cameras": old.setting("cameras", {}) | cameras,
            "country": catalogue.country,
            "catalogue": list(catalogue.additions),
        }
    )


def carry_log(old: Inventory, new: Inventory, copier: Copier) -> None:
    """Who decided what in the survey. Without a `row`, a decision cannot be undone here."""
    offset = old.highest("decision")
    for entry in new.stream("review_log"):
        numbers = {key: entry[key] and entry[key] + offset for key in ("decision", "undoes")}
        old.insert("review_log", copier.renumbered(entry) | numbers | {"row": None})
