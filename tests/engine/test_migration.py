"""An inventory of format 1 opens whole.

`data/format_1.gpkg.xz` was written by commit e366571, from the surveys `first` and `later`
of `test_merging.py`: an update, four decisions and an undo, two own fields and an own layer.
"""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from inventories import AFTER, BEFORE, rows, setting, sign, survey
from road_asset_mapper.core.common.inventory.opening import writing
from road_asset_mapper.core.common.progress import SILENT
from road_asset_mapper.core.common.review.actions import Reviewer
from road_asset_mapper.core.common.review.log import undo
from road_asset_mapper.core.jobs.accepting import summarise
from road_asset_mapper.core.merging.merge import merge_survey

RELEASED = lzma.decompress((Path(__file__).parents[1] / "data/format_1.gpkg.xz").read_bytes())
TABLES = ("signs", "markings", "unlocated", "supports", "track", "frames", "detections")
TABLES += ("pictures", "review_log", "districts")


@pytest.fixture
def roads(tmp_path):
    (path := tmp_path / "roads.gpkg").write_bytes(RELEASED)
    return path


def stored(path):
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return {t: [dict(row) for row in database.execute(f"SELECT * FROM {t}")] for t in TABLES}


def test_reading_leaves_it_as_it_is(roads):
    assert summarise({"INVENTORY": roads}, SILENT)
    assert sign(roads, "no_entry")["owner"] == "county"
    assert roads.read_bytes() == RELEASED


def test_the_first_change_keeps_every_value_and_a_copy(roads):
    before = stored(roads)
    with writing(roads):
        pass
    after = stored(roads)
    for table in TABLES:
        for was, now in zip(before[table], after[table], strict=True):
            assert was.items() <= now.items()
    assert setting(roads, "format_version") == 2
    copy = roads.with_name("roads.format-1.gpkg")
    assert (setting(copy, "format_version"), stored(copy)) == (1, before)
    assert sign(roads, "stop")["first_seen"] < sign(roads, "stop")["last_seen"]


def test_its_decisions_can_be_undone_and_its_changes_judged(roads):
    assert [undo(roads, "inspector")[0] for _ in range(3)] == ["correct", "reject", "confirm"]
    assert {row["review"] for row in rows(roads, "signs")} == {"unreviewed"}
    for name in ("mandatory", "parking"):
        Reviewer(roads, "inspector").accept(sign(roads, name)["asset_id"])
    assert sign(roads, "no_parking")["status"] == "seen"
    assert sign(roads, "parking")["status"] == "gone"


@pytest.mark.parametrize(
    "drive",
    [(1, 400, BEFORE), (2, 240, AFTER), (4, 100, BEFORE[:1], "EPSG:4326", 1, 0.05)],
    ids=["its first footage", "its later footage", "another district"],
)
def test_mapping_onto_it_keeps_ids_statuses_and_work(roads, tmp_path, drive):
    kept = ("asset_id", "class", "status", "review", "legend", "owner", "support_id")
    before = [[row[name] for name in kept] for row in rows(roads, "signs")]
    merge_survey(roads, survey(tmp_path / "survey.gpkg", *drive))
    after = [[row[name] for name in kept] for row in rows(roads, "signs")]
    assert after[: len(before)] == before
    assert len(after) == len(before) + (drive[0] == 4)
