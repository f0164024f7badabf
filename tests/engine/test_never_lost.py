"""What can happen to an inventory's file. The surveys are simulated detections."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest
from inventories import AFTER, BEFORE, execute, rows, setting, survey
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.inventory import connection
from road_asset_mapper.core.common.inventory.opening import is_inventory, writing
from road_asset_mapper.core.common.inventory.outputs import put_in_place
from road_asset_mapper.core.common.progress import SILENT
from road_asset_mapper.core.common.review.actions import Reviewer
from road_asset_mapper.core.common.review.log import undo
from road_asset_mapper.core.jobs import meaning
from road_asset_mapper.core.jobs.cli import main
from road_asset_mapper.core.merging.merge import merge_survey

# With a cache of one page, half of the change is in the file when the process ends.
KILLED_WHILE_WRITING = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.execute("PRAGMA cache_size = 1")
database.execute("BEGIN")
for table in ("review_log", "observations", "detections", "pictures", "settings"):
    database.execute(f"DELETE FROM {table}")
database.execute("CREATE TABLE filling AS SELECT zeroblob(200000)")
os._exit(9)
"""


@pytest.fixture(scope="module")
def surveys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surveys")
    drives = [
        (1, 400, BEFORE),
        (1, 400, BEFORE, "EPSG:4326", 1, 0.0004),  # the same footage, by another clock
        (1, 400, BEFORE[1:-1]),  # and with a model that finds less
        (2, 240, AFTER),
        (3, 400, BEFORE),
        (4, 120, AFTER[:3], "EPSG:4326", 1, 0.05),
    ]
    return [survey(folder / f"{n}.gpkg", *drive) for n, drive in enumerate(drives)]


@pytest.fixture
def roads(surveys, tmp_path):
    return shutil.copyfile(surveys[0], tmp_path / "roads.gpkg")


def kill_a_write(path):
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, path], check=False)
    assert path.with_name(f"{path.name}-journal").exists()


def test_a_killed_write_is_rolled_back_by_whatever_opens_it_next(roads, surveys):
    Reviewer(roads, "inspector").confirm(1)
    log = rows(roads, "review_log")
    kill_a_write(roads)
    assert main(["update", str(roads), str(surveys[3]), "-o", str(roads)]) == 0
    assert execute(roads, "PRAGMA integrity_check") == [("ok",)]
    assert (rows(roads, "review_log"), rows(roads, "signs")[0]["status"]) == (log, "seen")


def test_a_merge_that_fails_halfway_changes_nothing(roads, surveys):
    execute(roads, "CREATE TRIGGER rule BEFORE INSERT ON signs BEGIN SELECT RAISE(ABORT, 'x'); END")
    before = roads.read_bytes()
    with pytest.raises(UserError, match="Nothing was changed"):
        merge_survey(roads, surveys[3])
    assert roads.read_bytes() == before


def test_locked_damaged_foreign_and_newer_files_are_told_apart(roads, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_WAIT_S", 0.01)
    with closing(sqlite3.connect(roads, isolation_level=None)) as other_program:
        other_program.execute("BEGIN EXCLUSIVE")
        with pytest.raises(UserError, match="locked"):
            is_inventory(roads)
    (cut := tmp_path / "cut.gpkg").write_bytes(roads.read_bytes()[:20000])
    with pytest.raises(UserError, match="is damaged"):
        is_inventory(cut)
    (text := tmp_path / "text.gpkg").write_text("no database")
    with pytest.raises(UserError, match="text.gpkg is not an inventory"):
        merge_survey(roads, text)
    with writing(roads) as inventory:
        inventory.set_settings({"format_version": 99})
    with pytest.raises(UserError, match="newer Road Asset Mapper"):
        is_inventory(roads)


def test_an_output_never_takes_the_place_of_the_survey(roads, surveys, tmp_path, capsys):
    later = shutil.copyfile(surveys[3], tmp_path / "later.gpkg")
    assert main(["update", str(roads), str(later), "-o", str(later)]) == 1
    assert "is an input" in capsys.readouterr().err
    assert later.read_bytes() == surveys[3].read_bytes()


def test_an_inventory_in_an_outputs_way_is_kept_even_while_it_is_open(roads, surveys, tmp_path):
    with closing(sqlite3.connect(roads)) as reader:
        reader.execute("PRAGMA journal_mode = WAL")
        put_in_place(shutil.copyfile(surveys[5], tmp_path / "draft.gpkg"), roads, SILENT)
        assert reader.execute("SELECT count(*) FROM signs").fetchone() == (3,)
    (copy,) = tmp_path.glob("roads.before-*.gpkg")
    assert rows(copy, "signs") == rows(surveys[0], "signs")


@pytest.mark.parametrize("name", [b"main!north.gpkg", b"stra\xdfe.gpkg"])
def test_an_odd_name_is_only_a_name(roads, surveys, tmp_path, monkeypatch, name):
    if sys.platform != "linux" and not name.isascii():
        pytest.skip("Only Linux has file names that are not Unicode.")
    monkeypatch.chdir(tmp_path)
    north = shutil.copyfile(roads, tmp_path / "north.gpkg")
    assert main(["update", str(north), str(surveys[3]), "-o", os.fsdecode(name)]) == 0
    assert main(["update", os.fsdecode(name), str(surveys[5]), "-o", os.fsdecode(name)]) == 0
    assert len(rows(tmp_path / os.fsdecode(name), "signs")) == 12
    assert north.read_bytes() == roads.read_bytes()


class Office:
    """Does things to an inventory at random, and notes what people have put into it."""

    def __init__(self, path, surveys, seed):
        self.path, self.surveys, self.random = path, surveys, random.Random(seed)
        self.reviewer = Reviewer(path, "inspector")
        self.entered, self.spots, self.log, self.layers = {}, {}, [], []
        execute(path, "ALTER TABLE signs ADD COLUMN owner TEXT")

    def any_sign(self):
        return self.random.choice(rows(self.path, "signs"))["asset_id"]

    def note(self, asset_id, *names):
        (row,) = rows(self.path, "signs", "asset_id", asset_id)
        self.entered.setdefault(asset_id, {}).update({name: row[name] for name in names})

    def fresh_survey(self):
        path = shutil.copyfile(self.random.choice(self.surveys), self.path.with_name("new.gpkg"))
        with writing(path) as inventory:
            inventory.set_settings({"surveys": [self.random.random()]})
        return path

    def map(self):
        merge_survey(self.path, self.fresh_survey())

    def update(self):
        output = self.path.with_name(f"{self.random.random()}.gpkg")
        assert main(["update", str(self.path), str(self.fresh_survey()), "-o", str(output)]) == 0
        self.path, self.reviewer = output, Reviewer(output, "inspector")

    def review(self):
        self.random.choice([self.reviewer.confirm, self.reviewer.reject])(n := self.any_sign())
        self.note(n, "review")

    def correct(self):
        self.reviewer.correct(n := self.any_sign(), {"facing": self.random.randrange(360)})
        self.note(n, "review", "facing")

    def judge(self):
        for row in rows(self.path, "signs"):
            if row["status"] in ("changed", "not_seen") and row["review"] != "rejected":
                self.random.choice([self.reviewer.accept, self.reviewer.dismiss])(row["asset_id"])
                self.note(row["asset_id"], "class", *self.entered.get(row["asset_id"], ()))

    def undo(self):
        with suppress(UserError):  # there is none, or the record has been edited since
            _, asset_id = undo(self.path, "inspector")
            edits = self.entered.pop(asset_id, {}).items()
            self.entered[asset_id] = {k: v for k, v in edits if k in ("owner", "height_m")}

    def edit_in_sql(self):
        name, value = self.random.choice(["owner", "height_m"]), self.random.random() + 2
        execute(
            self.path,
            f"UPDATE signs SET {name} = {value} WHERE asset_id = {(n := self.any_sign())}",
        )
        self.note(n, name)

    def add_a_table(self):
        self.layers.append(name := f"own_{len(self.layers)}")
        execute(self.path, f"CREATE TABLE {name} AS SELECT 'mine' AS note")

    def describe(self):
        values = {"INVENTORY": self.path, "OUTPUT_TARGET": self.path, "COUNTRY": "DE"}
        meaning.describe(values | {"OUTPUT": self.path.with_name("draft.gpkg")}, SILENT)
        assert setting(self.path, "country") == "DE"

    def kill(self):
        kill_a_write(self.path)

    def check(self):
        signs = {row["asset_id"]: row for row in rows(self.path, "signs")}
        assert len(signs) == len(rows(self.path, "signs"))
        for asset_id, values in self.entered.items():
            assert values.items() <= signs.get(asset_id, {}).items()
        for asset_id, row in signs.items():  # an id stays with its sign, give or take the clock
            east_m, north_m = self.spots.setdefault(asset_id, row["geom"])
            assert abs(row["geom"][0] - east_m) < 40
            assert abs(row["geom"][1] - north_m) < 8
        log = rows(self.path, "review_log")
        assert log[: len(self.log)] == self.log
        self.log = log
        for name in self.layers:
            assert execute(self.path, f"SELECT note FROM {name}") == [("mine",)]
        assert execute(self.path, "PRAGMA quick_check") == [("ok",)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 8))))
def test_no_sequence_of_work_loses_a_decision_a_field_a_layer_or_an_id(roads, surveys, seed):
    office = Office(roads, surveys, seed)
    steps = ["map", "map", "update", "review", "correct", "judge", "undo", "edit_in_sql"]
    steps += ["add_a_table", "describe", "kill"]
    for step in office.random.choices(steps, k=25):
        print(step)
        getattr(office, step)()
        office.check()
