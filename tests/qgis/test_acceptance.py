"""Everything that is done with a finished inventory, through Processing."""

import shutil
from pathlib import Path

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer, QgsVirtualLayerDefinition

TEMPORARY = "TEMPORARY_OUTPUT"


def layer_of(path, name):
    return f"{path}|layername={name}"


def values(layer, name):
    return [feature[name] for feature in layer.getFeatures()]


@pytest.fixture
def road(inventory, run):
    import processing

    line = {
        "INPUT": layer_of(inventory, "frames"),
        "ORDER_EXPRESSION": "frame_id",
        "OUTPUT": TEMPORARY,
    }
    path = processing.run("native:pointstopath", line)["OUTPUT"]
    moved = {"INPUT": path, "TARGET_CRS": "EPSG:3857", "OUTPUT": TEMPORARY}
    return processing.run("native:reprojectlayer", moved)["OUTPUT"]


@pytest.mark.parametrize("name", ["signs", "markings"])
def test_the_rendered_drive_passes_its_audit(run, inventory, rendered, tmp_path, name):
    layers = {
        "INVENTORY": layer_of(inventory, name),
        "TRUTH": layer_of(rendered / "truth.gpkg", name),
    }
    outputs = {"REPORT": tmp_path / "report.html", "MATCHED": TEMPORARY, "MISSED": TEMPORARY}
    result = run("assessaccuracy", **layers, **outputs, MIN_RECALL=0.8, INVENTORY_GROUPS=["views"])
    assert result["PASSED"] is True
    assert result["MEDIAN_ERROR"] < 0.4
    assert result["MATCHED"].featureCount() >= 6
    assert "By views" in (tmp_path / "report.html").read_text("utf-8")


def test_ground_truth_as_a_crew_types_it(run, tmp_path):
    (tmp_path / "crew.csv").write_text(
        "Lon;Lat;Kind;Looks\n11,0;44,0;Give Way;N\n11,01;44,0;STOP;\n"
    )
    (tmp_path / "map.csv").write_text("lon,lat,class,facing\n11.0,44.00001,give_way,350\n")
    inputs = {"INVENTORY": tmp_path / "map.csv", "TRUTH": tmp_path / "crew.csv"}
    result = run("assessaccuracy", **inputs, TRUTH_CLASS="Kind", TRUTH_FACING="Looks")
    assert (result["RECALL"], result["PRECISION"], result["CLASS_ACCURACY"]) == (0.5, 1, 1)
    assert result["MEDIAN_ERROR"] == pytest.approx(1.111, abs=0.002)
    with pytest.raises(QgsProcessingException, match='facing in row 1 .* "Give Way"'):
        run("assessaccuracy", **inputs, TRUTH_FACING="Kind")


def test_segments_are_drawn_and_limit_the_audit(run, inventory, rendered):
    segments = run(
        "samplesegments", TRACK=layer_of(inventory, "track"), COUNT=2, LENGTH=50, SEGMENTS=TEMPORARY
    )["SEGMENTS"]
    assert values(segments, "length_m") == pytest.approx([50, 50], abs=4)
    layers = {
        "INVENTORY": layer_of(inventory, "signs"),
        "TRUTH": layer_of(rendered / "truth.gpkg", "signs"),
    }
    part = run("assessaccuracy", **layers, SEGMENTS=segments, CORRIDOR=9, MATCHED=TEMPORARY)
    assert 0 < part["MATCHED"].featureCount() < QgsVectorLayer(layers["TRUTH"]).featureCount()
    assert part["COUNT_ERROR_PER_KM"] == pytest.approx(part["COUNT_ERROR"] * 10, rel=0.1)


def test_assets_keep_their_fields_and_get_their_place_on_the_road(run, inventory, road):
    signs = QgsVectorLayer(layer_of(inventory, "signs"))
    placed = run("attachtoroads", ASSETS=signs, ROADS=road, ROAD_ID="begin", OUTPUT=TEMPORARY)[
        "OUTPUT"
    ]
    assert values(placed, "utc") == values(signs, "utc")
    assert values(placed, "road_side") == values(signs, "side")
    assert all(30 < metres < 201 for metres in values(placed, "chainage_m"))
    assert set(values(placed, "road_id")) == {"1"}


def test_each_asset_gets_its_own_place_though_its_source_shuffles_the_rows(run, inventory, road):
    signs = QgsVectorLayer(layer_of(inventory, "signs"), "signs")
    definition = QgsVirtualLayerDefinition()
    definition.addSource("signs", signs.source(), "ogr")
    definition.setQuery("SELECT asset_id, facing, geometry FROM signs ORDER BY random()")
    shuffled = QgsVectorLayer(definition.toString(), "shuffled", "virtual")
    assert values(shuffled, "asset_id") != values(shuffled, "asset_id")

    def chainages(assets):
        inputs = {"ASSETS": assets, "ROADS": road, "ROAD_ID": "begin", "OUTPUT": TEMPORARY}
        placed = run("attachtoroads", **inputs)["OUTPUT"]
        return {feature["asset_id"]: feature["chainage_m"] for feature in placed.getFeatures()}

    assert chainages(shuffled) == chainages(signs)


def test_summary_hand_over_and_rules(run, inventory, tmp_path):
    assert run("surveysummary", INVENTORY=inventory)["KM"] == pytest.approx(0.2, abs=0.01)
    folder = Path(run("handover", INVENTORY=inventory, OUTPUT=tmp_path / "out")["OUTPUT"])
    pictures = QgsVectorLayer(layer_of(folder / inventory.name, "pictures"))
    assert {picture["role"] for picture in pictures.getFeatures()} == {"close_up"}
    assert (folder / inventory.name).stat().st_size < inventory.stat().st_size * 0.75
    for name in ("markings", "lines"):
        count = QgsVectorLayer(layer_of(inventory, name)).featureCount()
        assert QgsVectorLayer(str(folder / f"{name}.shp")).featureCount() == count > 0
    limits = run("speedlimits", INVENTORY=inventory, OUTPUT=TEMPORARY)["OUTPUT"]
    assert "km/h" in values(limits, "unit")
    assert sum(values(limits, "length_m")) == pytest.approx(200, abs=6)
    assert 'v="DE:274-' in Path(
        run("exportosm", INVENTORY=inventory, OUTPUT=tmp_path / "s.osm")["OUTPUT"]
    ).read_text("utf-8")
    described = run(
        "describeassets", INVENTORY=inventory, COUNTRY="it", OUTPUT=tmp_path / "it.gpkg"
    )
    assert "II.50" in values(QgsVectorLayer(described["SIGNS"]), "code")


def test_parking_evidence_is_where_the_signs_are_and_shows_its_frame(
    run, inventory, road, desk, tmp_path
):
    (signs,) = desk.load(path := shutil.copy(inventory, tmp_path), "signs")
    desk.click_on(sign := next(signs.getFeatures("class = 'no_entry'")))
    desk.type(desk.dock.form.asset_class, "no parking")
    result = run("mapparking", INVENTORY=path, ROADS=road, SEGMENTS=tmp_path / "parking.gpkg")
    (segments,) = desk.load(result["SEGMENTS"], "parking")
    (found,) = segments.getFeatures("state = 'evidence'")
    assert (found["side"], found["cue"], found["score"]) == (sign["side"], "sign", 1)
    assert segments.featureCount() == 8
    assert set(values(segments, "not_run")) == {"meter"}
    segments.selectByIds([found.id()])
    desk.wait()
    assert desk.viewer.frame_view.outline.count() > 3
