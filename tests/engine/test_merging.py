"""Surveys added to an inventory. All are simulated detections, so these test no recognition."""

import shutil
import tracemalloc

import numpy as np
import pyogrio
import pytest
import shapely
from inventories import AFTER, BEFORE, KEPT, execute, pictures, rows, setting, sign, survey
from road_asset_mapper.core.base.tables import read_table
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.inventory.opening import reading, writing
from road_asset_mapper.core.common.progress import SILENT
from road_asset_mapper.core.common.review import queue
from road_asset_mapper.core.common.review.actions import Reviewer
from road_asset_mapper.core.common.review.log import undo
from road_asset_mapper.core.common.schema import SPEED_LIMITS
from road_asset_mapper.core.jobs import meaning
from road_asset_mapper.core.jobs.cli import main
from road_asset_mapper.core.merging.merge import merge_survey

STATUSES = dict.fromkeys(("stop", "danger", "prohibition", "no_entry"), "seen") | {
    "mandatory": "changed",
    "parking": "not_seen",
    "priority": "not_driven",
    "other": "new",
    "give_way": "new",
}
ANOTHER_DISTRICT_DEG, WRONG_CLOCK_DEG = 0.05, 0.0004  # about 4 km and 32 m


@pytest.fixture(scope="module")
def surveys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surveys")
    survey(folder / "first.gpkg", 1, 400, BEFORE)
    survey(folder / "again.gpkg", 1, 400, BEFORE, "EPSG:4326", east_deg=WRONG_CLOCK_DEG)
    survey(folder / "later.gpkg", 2, 240, AFTER, "EPSG:4326")
    survey(folder / "latest.gpkg", 3, 240, AFTER)
    survey(folder / "elsewhere.gpkg", 4, 120, KEPT[:1], east_deg=ANOTHER_DISTRICT_DEG)
    return folder


@pytest.fixture
def files(surveys, tmp_path):
    return {path.stem: shutil.copyfile(path, tmp_path / path.name) for path in surveys.iterdir()}


@pytest.fixture
def roads(files):
    return files["first"]


def by_class(path, field):
    return {row["class"]: row[field] for row in rows(path, "signs")}


def waiting(path):
    with reading(path) as inventory:
        reasons = queue.build_queue(inventory).reasons
        return {n for n in reasons if queue.first_waiting(inventory, [n])}


def test_an_update_keeps_ids_and_edits_and_flags_what_differs(roads, files, tmp_path):
    execute(
        roads,
        "ALTER TABLE signs ADD COLUMN owner TEXT",
        "UPDATE signs SET owner = 'county', facing = 1 WHERE class = 'danger'",
    )
    nudged = np.add(sign(roads, "no_entry")["geom"], 0.4).tolist()
    with writing(roads) as inventory:
        inventory.update("signs", {"geom": nudged}, **{"class": "no_entry"})
    ids, untouched, output = by_class(roads, "asset_id"), roads.read_bytes(), tmp_path / "both.gpkg"

    assert main(["update", str(roads), str(files["later"]), "-o", str(output)]) == 0

    assert by_class(output, "status") == STATUSES
    assert ids.items() < by_class(output, "asset_id").items()
    assert (sign(output, "danger")["owner"], sign(output, "danger")["facing"]) == ("county", 1)
    assert sign(output, "mandatory")["change"] == "no_parking"
    assert sign(output, "no_entry")["geom"] == nudged  # a person put it there
    stop = sign(output, "stop")
    assert stop["error_m"] < 0.8 * sign(roads, "stop")["error_m"]
    assert stop["first_seen"] == sign(roads, "stop")["utc"] < stop["last_seen"]
    assert sign(output, "other")["support_id"] == stop["support_id"]
    assert sorted(row["panels"] for row in rows(output, "supports")) == [1] * 5 + [2] * 2
    assert [picture.jpeg for picture in pictures(output, stop["asset_id"])] == [
        b"frame 1",
        b"frame 2",
    ]
    assert roads.read_bytes() == untouched
    with pytest.raises(UserError, match="already holds"):
        merge_survey(output, files["later"])


def test_another_district_erases_nothing_and_resets_no_status(roads, files):
    merge_survey(roads, files["later"])
    before = rows(roads, "signs")
    merge_survey(roads, files["elsewhere"])
    *after, added = rows(roads, "signs")
    assert after == before
    assert (added["status"], added["asset_id"]) == ("new", max(s["asset_id"] for s in before) + 1)


def test_the_same_footage_with_a_corrected_clock_keeps_ids_and_work(roads, files, tmp_path):
    reviewer, ids = Reviewer(roads, "inspector"), by_class(roads, "asset_id")
    reviewer.reject(ids["stop"])
    reviewer.correct(ids["danger"], {"class": "give_way"})
    reviewer.confirm(ids["mandatory"])
    execute(
        roads,
        "ALTER TABLE supports ADD COLUMN material TEXT",
        "UPDATE supports SET material = 'steel'",
        "ALTER TABLE signs ADD COLUMN owner TEXT",
        "UPDATE signs SET owner = 'county' WHERE class = 'priority'",
    )
    districts = np.array([shapely.box(0, 0, 1, 1).wkb], object)
    pyogrio.raw.write(
        roads, districts, [], [], layer="districts", geometry_type="Polygon", crs="EPSG:4326"
    )
    kept = {name: by_class(roads, name) for name in ("asset_id", "review", "owner", "support_id")}
    log, frames = rows(roads, "review_log"), len(rows(roads, "frames"))
    places = by_class(roads, "geom")

    merge_survey(roads, files["again"])

    assert {name: by_class(roads, name) for name in kept} == kept
    assert set(by_class(roads, "status").values()) == {None}
    assert (rows(roads, "review_log"), len(rows(roads, "frames"))) == (log, frames)
    assert {row["material"] for row in rows(roads, "supports")} == {"steel"}
    assert pyogrio.read_info(roads, "districts")["features"] == 1
    assert pyogrio.read_info(roads, "signs")["crs"] == "EPSG:32632"
    for name in ("parking", "mandatory"):  # confirming a sign does not vouch for a wrong clock
        assert sign(roads, name)["geom"][0] - places[name][0] == pytest.approx(32, abs=1)
    assert undo(roads, "inspector")[0] == "confirm"
    assert len(list(tmp_path.glob("first.before-*.gpkg"))) == 1


def test_an_id_is_never_used_again(roads, files):
    highest = max(by_class(roads, "asset_id").values())
    for table in ("signs", "detections", "pictures", "observations"):
        execute(roads, f"DELETE FROM {table} WHERE asset_id = {highest}")
    merge_survey(roads, files["elsewhere"])
    assert rows(roads, "signs")[-1]["asset_id"] > highest


def test_a_change_waits_for_a_verdict_even_if_the_record_was_confirmed(roads, files):
    reviewer, ids = Reviewer(roads, "inspector"), by_class(roads, "asset_id")
    for asset_id in ids.values():
        reviewer.confirm(asset_id)
    merge_survey(roads, files["later"])
    assert waiting(roads) & set(ids.values()) == {ids["mandatory"], ids["parking"]}
    before = rows(roads, "signs")

    reviewer.accept(ids["mandatory"])
    reviewer.accept(ids["parking"])

    assert sign(roads, "no_parking")["asset_id"] == ids["mandatory"]
    assert sign(roads, "parking")["status"] == "gone"
    assert not waiting(roads) & set(ids.values())
    assert [undo(roads, "inspector")[0] for _ in range(2)] == ["accept"] * 2
    assert rows(roads, "signs") == before
    with pytest.raises(UserError, match="No later drive"):
        reviewer.accept(ids["stop"])


def test_a_dismissed_change_is_not_raised_again_but_a_further_miss_is(roads, files):
    reviewer, ids = Reviewer(roads, "inspector"), by_class(roads, "asset_id")
    merge_survey(roads, files["later"])
    reviewer.dismiss(ids["mandatory"])
    reviewer.dismiss(ids["parking"])
    assert {sign(roads, name)["status"] for name in ("mandatory", "parking")} == {"seen"}
    merge_survey(roads, files["latest"])
    assert sign(roads, "mandatory")["status"] == "seen"
    assert sign(roads, "parking")["status"] == "not_seen"


def test_speed_limits_and_osm_follow_a_change_and_list_a_road_once(roads, files, tmp_path):
    def exported():
        values = {"INVENTORY": roads, "COUNTRY": "DE"}
        meaning.export_osm(values | {"OUTPUT": tmp_path / "signs.osm"}, SILENT)
        (limits := tmp_path / "limits.gpkg").unlink(missing_ok=True)
        meaning.map_speed_limits(values | {"LONGEST": 2000, "OUTPUT": limits}, SILENT)
        return (tmp_path / "signs.osm").read_text("utf-8"), read_table(limits, SPEED_LIMITS)

    for path, limit in ((roads, 50), (files["later"], 30)):
        sign_type = f"regulatory--maximum-speed-limit-{limit}"
        values = f"type = '{sign_type}', rule_key = 'maxspeed', rule_value = '{limit}'"
        as_mapped = f"as_mapped = replace(as_mapped, '||', '|{sign_type}|')"
        execute(path, f"UPDATE signs SET {values}, {as_mapped} WHERE class = 'prohibition'")
    length_m = exported()[1]["length_m"].sum()
    merge_survey(roads, files["later"])
    osm, limits = exported()
    assert 'v="50"' not in osm
    assert "signed" not in limits["state"]
    assert limits["length_m"].sum() == pytest.approx(length_m, rel=0.05)
    Reviewer(roads, "inspector").accept(sign(roads, "prohibition")["asset_id"])
    osm, limits = exported()
    assert 'v="30"' in osm
    assert set(limits["limit"][limits["state"] == "signed"]) == {30}
    Reviewer(roads, "inspector").reject(sign(roads, "prohibition")["asset_id"])
    osm, limits = exported()
    assert 'v="30"' not in osm
    assert "signed" not in limits["state"]


def test_the_surveys_own_decisions_and_fields_arrive_and_the_country_stays(roads, files):
    later = files["later"]
    with writing(roads) as inventory:
        inventory.set_settings({"country": "DE"})
    reviewer = Reviewer(later, "colleague")
    reviewer.confirm(sign(later, "stop")["asset_id"])
    reviewer.reject(sign(later, "give_way")["asset_id"])
    execute(later, "ALTER TABLE signs ADD COLUMN Batch TEXT", "UPDATE signs SET Batch = 'B'")
    merge_survey(roads, later)
    assert (sign(roads, "stop")["review"], sign(roads, "stop")["Batch"]) == ("confirmed", "B")
    assert (sign(roads, "give_way")["review"], sign(roads, "other")["Batch"]) == ("rejected", "B")
    assert setting(roads, "country") == "DE"
    logged = {(row["who"], row["asset_id"]) for row in rows(roads, "review_log")}
    assert ("colleague", sign(roads, "give_way")["asset_id"]) in logged


def test_a_rejected_record_stays_rejected_but_swallows_no_real_sign(roads, files):
    reviewer = Reviewer(roads, "inspector")
    for name in ("stop", "mandatory"):
        reviewer.reject(sign(roads, name)["asset_id"])
    unlocated = {"asset_id": 90, "kind": "sign", "class": "other"}
    for path, review in ((roads, "rejected"), (files["later"], "unreviewed")):
        with writing(path) as inventory:
            place = inventory.rows("frames")[5]["geom"]
            inventory.insert("unlocated", unlocated | {"geom": place, "review": review})
    merge_survey(roads, files["later"])
    assert sign(roads, "stop")["review"] == "rejected"
    assert sign(roads, "no_parking")["status"] == "new"
    assert [row["review"] for row in rows(roads, "unlocated", "class", "other")] == ["rejected"]


def test_fields_are_written_by_name_after_one_was_deleted(roads, files):
    execute(roads, "ALTER TABLE signs DROP COLUMN score", "ALTER TABLE signs ADD COLUMN owner TEXT")
    merge_survey(roads, files["later"])
    added, original = sign(roads, "give_way"), sign(files["later"], "give_way")
    for name in ("facing", "review", "score", "height_m"):
        assert added[name] == original[name]
    assert added["owner"] is None


def test_a_sign_that_someone_drew_gets_an_id_and_is_recognised(roads, files):
    geometry = sign(files["latest"], "give_way")["geom"]
    with writing(roads) as inventory:
        inventory.insert("signs", {"geom": geometry, "class": "give_way"})
    merge_survey(roads, files["later"])
    drawn = sign(roads, "give_way")
    assert (drawn["status"], drawn["geom"]) == ("seen", geometry)
    assert drawn["asset_id"] > len(BEFORE)


def test_a_marking_that_was_made_a_multipolygon_is_kept(roads, files):
    x, y = sign(roads, "stop")["geom"]
    parts = shapely.MultiPolygon([shapely.box(x, y + n, x + 1, y + n + 1) for n in (0, 3)])
    blob = b"GP\x00\x01" + (32632).to_bytes(4, "little") + parts.wkb
    execute(roads, f"INSERT INTO markings (geom, class) VALUES (x'{blob.hex()}', 'stop_line')")
    merge_survey(roads, files["later"])
    Reviewer(roads, "inspector").confirm(rows(roads, "markings")[0]["asset_id"])
    assert execute(roads, "SELECT geom, review FROM markings") == [(blob, "confirmed")]


def test_a_sign_removed_ten_metres_from_one_panorama_is_not_seen(roads, files):
    photos, place = files["latest"], np.array(sign(roads, "parking")["geom"])
    apart_m = [np.hypot(*(frame["geom"] - place)) for frame in rows(photos, "frames")]
    kept = rows(photos, "frames")[next(n for n, metres in enumerate(apart_m) if metres < 10)]
    execute(
        photos,
        f"DELETE FROM frames WHERE fid != {kept['fid']}",
        *(f"DELETE FROM {table}" for table in ("signs", "supports", "detections", "observations")),
        *(f"UPDATE {table} SET source = 'round.jpg'" for table in ("frames", "footage")),
    )
    cameras = setting(photos, "cameras")
    cameras["1"]["lens"]["projection"] = "panorama"
    with writing(photos) as inventory:
        inventory.set_settings({"cameras": cameras})
    merge_survey(roads, photos)
    assert [row["class"] for row in rows(roads, "signs", "status", "not_seen")] == ["parking"]


def test_one_rough_record_does_not_make_every_sign_a_neighbour(roads, files):
    later, count = files["latest"], 2000
    for path in (roads, later):
        model = sign(path, "stop")
        with writing(path) as inventory:
            for n in range(count):
                place = np.add(model["geom"], (500 + n % 45 * 20, n // 45 * 20)).tolist()
                numbers = {"fid": None, "asset_id": 100 + n, "support_id": None, "as_mapped": None}
                error = {"error_m": 60 if n == 0 else 1}
                inventory.insert("signs", model | numbers | error | {"geom": place})
    tracemalloc.start()
    counts = merge_survey(roads, later)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts["seen"] > count
    assert peak_bytes < 100e6
