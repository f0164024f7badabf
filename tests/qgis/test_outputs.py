"""No output destroys an input or an inventory."""

import shutil
from pathlib import Path

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer


@pytest.fixture
def roads(inventory, tmp_path):
    return Path(shutil.copy(inventory, tmp_path / "roads.gpkg"))


@pytest.mark.parametrize(
    ("algorithm", "output", "destination"),
    [
        ("speedlimits", "OUTPUT", "{}"),
        ("speedlimits", "OUTPUT", "ogr:dbname='{}' table=\"signs\" (geom)"),
        ("surveysummary", "REPORT", "{}"),
    ],
)
@pytest.mark.parametrize("is_the_input", [True, False])
def test_an_inventory_is_not_overwritten(
    run, inventory, roads, algorithm, output, destination, is_the_input
):
    before = roads.read_bytes()
    with pytest.raises(QgsProcessingException, match="Choose another name"):
        run(
            algorithm,
            INVENTORY=roads if is_the_input else inventory,
            **{output: destination.format(roads)},
        )
    assert roads.read_bytes() == before


def test_a_further_layer_can_be_added_to_an_inventory(run, roads):
    run("speedlimits", INVENTORY=roads, OUTPUT=f"ogr:dbname='{roads}' table=\"limits\" (geom)")
    for layer in ("limits", "signs"):
        assert QgsVectorLayer(f"{roads}|layername={layer}").featureCount() > 0


@pytest.mark.parametrize("is_given", [True, False], ids=["given", "found beside the video"])
def test_a_log_is_not_overwritten_by_its_own_export(run, rendered, tmp_path, is_given):
    video = shutil.copy(rendered / "front.mp4", tmp_path)
    log = Path(shutil.copy(rendered / "drive.gpx", tmp_path / "front.gpx"))
    given = {"GPS": log} if is_given else {}
    with pytest.raises(QgsProcessingException, match="is an input"):
        run("importtelemetry", INPUT=video, GPX=log, OUTPUT="TEMPORARY_OUTPUT", **given)
    assert log.read_bytes() == (rendered / "drive.gpx").read_bytes()
