import pytest
import shapely
from inventories import survey
from road_asset_mapper.core.cli import main
from road_asset_mapper.core.errors import UserError
from road_asset_mapper.core.inventory import store
from road_asset_mapper.core.inventory.editing import allow_edits, set_fields
from road_asset_mapper.core.inventory.update import update_inventory
from road_asset_mapper.core.schema import LAYOUTS
from road_asset_mapper.core.tables import Table, read_layer, read_table, write_table


def test_an_update_keeps_ids_and_edits_and_flags_what_differs(tmp_path):
    kept = [(40, 2, "stop"), (70, 2, "danger"), (100, 2, "no_entry")]
    before = [*kept, (130, 2, "mandatory"), (160, 2, "parking"), (350, 2, "priority")]
    after = [*kept, (40, 2.8, "other"), (130, 2, "no_parking"), (200, 2, "give_way")]
    old = survey(tmp_path / "old.gpkg", 1, 400, before, "EPSG:32632")
    new = survey(tmp_path / "new.gpkg", 2, 240, after, "EPSG:4326")
    with store.connect(old, writing=True) as database:
        allow_edits(database)
        database.execute("ALTER TABLE signs ADD COLUMN owner TEXT")
        set_fields(database, "signs", "asset_id", 2, {"class": "priority", "owner": "county"})
        blob = database.execute("SELECT geom FROM signs WHERE asset_id = 3").fetchone()[0]
        nudged = shapely.transform(shapely.from_wkb(blob[8:]), lambda xy: xy + 0.4)
        set_fields(database, "signs", "asset_id", 3, {"geom": list(nudged.coords[0])})
    was, untouched = read_table(old, LAYOUTS["signs"], "signs"), old.read_bytes()

    assert main(["update", str(old), str(new), "-o", str(output := tmp_path / "both.gpkg")]) == 0

    signs = read_table(output, LAYOUTS["signs"], "signs")
    assert signs["asset_id"][:6].tolist() == [1, 2, 3, 4, 5, 6]
    assert signs["status"].tolist() == [
        *["seen"] * 3,
        "changed",
        "not_seen",
        "not_driven",
        "new",
        "new",
    ]
    assert (signs["class"][1], read_layer(output, "signs")[0]["owner"][1]) == ("priority", "county")
    assert (signs["class"][3], signs["change"][3]) == ("mandatory", "no_parking")
    assert signs.lon_lat[2].tolist() == was.lon_lat[2].tolist()  # a person put it there
    assert signs["error_m"][0] < 0.8 * was["error_m"][0]
    assert signs["support_id"][6] == signs["support_id"][0]
    assert sorted(read_table(output, LAYOUTS["supports"], "supports")["panels"]) == [1] * 6 + [2]
    assert [picture.jpeg for picture in store.read_pictures(output, 1)] == [b"frame 1", b"frame 2"]
    assert set(read_table(output, LAYOUTS["detections"], "detections")["asset_id"]) >= set(
        signs["asset_id"]
    )
    assert old.read_bytes() == untouched
    with pytest.raises(UserError, match="already holds"):
        update_inventory(output, new, tmp_path / "again.gpkg")


def test_a_sign_that_someone_drew_gets_an_id_and_is_recognised(tmp_path):
    old = survey(tmp_path / "old.gpkg", 1, 100, [(40, 2, "stop")], "EPSG:4326")
    new = survey(tmp_path / "new.gpkg", 2, 100, [(40, 2, "stop"), (70, 2, "danger")], "EPSG:4326")
    place = read_table(new, LAYOUTS["signs"], "signs")["geometry"][1]
    write_table(
        old, Table.of(LAYOUTS["signs"], 1, {"geometry": place, "class": "danger"}), append=True
    )
    assert update_inventory(old, new, tmp_path / "both.gpkg") == {"seen": 2, "new": 0}
    signs = read_table(tmp_path / "both.gpkg", LAYOUTS["signs"], "signs")
    assert signs["asset_id"][1] > signs["asset_id"][0]
    assert signs["geometry"][1] == place


def test_other_files_and_newer_formats_are_refused(tmp_path):
    old = survey(tmp_path / "old.gpkg", 1, 60, [], "EPSG:4326")
    (tmp_path / "text.gpkg").write_text("no database")
    with pytest.raises(UserError, match="text.gpkg is not an inventory"):
        update_inventory(old, tmp_path / "text.gpkg", tmp_path / "out.gpkg")
    store.add_settings(old, {"format_version": 99})
    with pytest.raises(UserError, match="newer Road Asset Mapper"):
        store.read_settings(old)
