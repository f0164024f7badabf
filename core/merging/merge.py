"""Adds a survey to an inventory, in one transaction.

Each incoming record that the inventory has already gives that record an observation, and each other
one is added. A record that the survey had in view and did not find is observed as not seen. Footage
that comes again first has what it said before withdrawn.
"""

from __future__ import annotations

from collections import Counter
from pathlib import Path

from ..base.tables import stored_time
from ..common.catalogue import catalogue_of
from ..common.errors import UserError
from ..common.files import scratch_folder
from ..common.inventory import authorship, history
from ..common.inventory.file import Inventory
from ..common.inventory.opening import copy_inventory, reading, writing
from ..common.inventory.outputs import keep_earlier
from ..common.progress import SILENT, Progress
from ..common.schema import KIND_OF_LAYER
from . import observing, positions, records, withdrawing
from .by_position import Pairs
from .copying import Copier
from .coverage import Coverage
from .cutting import cut_lines
from .footage import may_come_again, same_footage
from .pairing import pair_records
from .settings import carry_log, merge_settings, shared_catalogue
from .sides import Side, both_sides
from .taking import Taker


def merge_survey(
    target: Path, survey: Path, progress: Progress = SILENT, keeps_a_copy: bool = True
) -> Counter[str]:
    """Changes `target`, and only reads `survey`. Returns how many assets have each status.

    The copy is of `target`, and is made only if something in it is about to be replaced.
    """
    with scratch_folder() as scratch:
        # A copy can be migrated and numbered, and nobody changes it meanwhile.
        copy_inventory(survey, incoming := scratch / "survey.gpkg")
        with writing(incoming, is_draft=True) as new, reading(target) as old:
            records.number_records(new)
            cut_lines(old, new)
        with reading(incoming) as new, reading(target) as old:
            if set(old.setting("surveys", [])) & set(new.setting("surveys", [])):
                raise UserError(
                    f"The inventory already holds the survey in {survey}. Choose a newer survey."
                )
            if keeps_a_copy and may_come_again(old, new):
                keep_earlier(old, progress)
        with reading(incoming) as new, writing(target, progress) as old:
            for name in new.own_layers():
                progress.warn(f"The layer `{name}` is none of ours, and stays in {survey} only.")
            _merge(old, new, progress)
            counts = _count_statuses(old)
    listed = ", ".join(f"{count} {status}" for status, count in counts.items())
    progress.info(f"Assets: {listed or 'no other drive to compare with'}.")
    return counts


def _merge(inventory: Inventory, survey: Inventory, progress: Progress) -> None:
    records.number_records(inventory)
    old, new = both_sides(inventory, survey)
    same = same_footage(old, new)
    if same.new_source_of:
        progress.info(
            f"{len(same.new_source_of)} file(s) of this footage were mapped before. What they "
            "showed is replaced; ids and people's work are kept."
        )
    pairs = pair_records(old, new, same)
    progress.advance(0.3)
    copier = Copier(inventory, survey)
    copier.give_ids(sorted(new.records), pairs, same.old_survey_of)
    withdrawn = withdrawing.withdraw(inventory, same)
    for table in ("footage", "track", "frames"):
        copier.copy_table(table)
    support_ids = withdrawing.clear_away(old, withdrawn, set(pairs.values()))
    for table in ("detections", "pictures"):
        copier.copy_table(table)
    progress.advance(0.6)
    catalogue = shared_catalogue(catalogue_of(inventory), catalogue_of(survey), progress)
    taker = Taker(old, new, copier, withdrawn)
    taker.take(pairs, catalogue)
    _take_supports(inventory, survey, copier)
    _observe_misses(old, new, pairs, copier)
    history.refresh(inventory)
    positions.tend_supports(inventory, support_ids | taker.support_ids)
    carry_log(inventory, survey, copier)
    merge_settings(inventory, survey, copier, catalogue)


def _take_supports(inventory: Inventory, survey: Inventory, copier: Copier) -> None:
    rows = copier.translated("supports", survey.stream("supports"))
    for original, row in zip(survey.rows("supports"), rows, strict=True):
        entered = authorship.entered_fields(survey, "supports", original)
        known = inventory.rows("supports", support_id=row["support_id"])
        if not known:
            records.add_record(inventory, "supports", row, entered)
        for stored in known:
            own_fields = inventory.own_fields("supports")
            values = {name: row.get(name) for name in own_fields if stored[name] is None}
            inventory.update("supports", values, fid=stored["fid"])


def _observe_misses(old: Side, new: Side, pairs: Pairs, copier: Copier) -> None:
    paired = set(pairs.values())
    located = (record for record in old.records.values() if record.is_located)
    unpaired = [r for r in located if r.asset_id not in paired and not r.is_rejected]
    survey_of = dict(new.inventory.query("SELECT drive, survey FROM footage"))
    coverage = Coverage(new.frames, new.inventory.setting("cameras", {}), new.plane)
    for record, frame in coverage.showing(unpaired):
        frame_id = copier.shifted("frame_id", int(frame["frame_id"]))
        shown_in = {"frame_id": frame_id, "utc": stored_time(frame["utc"])}
        survey = copier.surveys.get(survey_of.get(frame["drive"], 0), copier.latest_survey)
        observing.add_miss(old.inventory, record.asset_id, survey, shown_in)


def _count_statuses(inventory: Inventory) -> Counter[str]:
    standing = (
        row["status"] for layer in KIND_OF_LAYER for row in inventory.standing(layer, ["status"])
    )
    return Counter(filter(None, standing))
