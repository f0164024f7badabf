"""The shipped modeler models, and several surveys from the batch dialog."""

import sqlite3
import time
from contextlib import closing

import pytest
from qgis.core import QgsApplication
from qgis.PyQt.QtTest import QTest


def query(path, text):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(text).fetchone()


def test_the_papers_recipe_samples_as_the_paper_does(run, rendered, tmp_path):
    footage = {name.upper(): rendered / f"{name}.mp4" for name in ("front", "rear")}
    output = tmp_path / "recipe.gpkg"
    run("Source paper's recipe", **footage, GPS=rendered / "drive.gpx", inventory=output)
    for camera, spacing_m in (("front", 13), ("rear", 6.5)):
        mean = f"SELECT max(dist_m) / (count(*) - 1) FROM frames WHERE camera = '{camera}'"
        assert query(output, mean)[0] == pytest.approx(spacing_m, abs=0.1)
    assert query(output, "SELECT count(*) FROM markings")[0] >= 6


def test_a_survey_goes_to_its_accuracy_report(run, rendered, inventory, tmp_path):
    inputs = {"FRONT": rendered / "front.mp4", "GPS": rendered / "drive.gpx", "COUNTRY": "DE"}
    inputs |= {"FRONT_CAMERA": "hfov_deg=90", "TRUTH": f"{rendered / 'truth.gpkg'}|layername=signs"}
    run(
        "Survey to accuracy report",
        **inputs,
        inventory=tmp_path / "i.gpkg",
        report=tmp_path / "r.html",
    )
    assert "of 11</td><td>True assets that have a record" in (tmp_path / "r.html").read_text(
        "utf-8"
    )


def test_the_batch_dialog_maps_a_survey_for_each_row(
    rendered, inventory, tmp_path, qgis_iface, monkeypatch
):
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    algorithm = QgsApplication.processingRegistry().createAlgorithmById("roadassets:mapsurvey")
    dialog = BatchAlgorithmDialog(algorithm, qgis_iface.mainWindow())
    panel = dialog.mainWidget()
    panel.addRow(1)
    for row, crs in enumerate(("EPSG:4326", "EPSG:32632")):
        values = {"FRONT": rendered / "front.mp4", "GPS": rendered / "drive.gpx", "COUNTRY": "DE"}
        values |= {"FRONT_CAMERA": "hfov_deg=90", "CRS": crs}
        for wrapper in filter(None, panel.wrappers[row]):
            if (name := wrapper.parameterDefinition().name()) in values:
                wrapper.setParameterValue(str(values[name]), dialog.processingContext())
        panel.tblParameters.cellWidget(row + 1, panel.parameter_to_column["OUTPUT"]).setValue(
            str(tmp_path / f"{row}.gpkg")
        )
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)  # the mock has no layer tree
    dialog.show()  # a hidden one deletes itself
    dialog.runAlgorithm()
    deadline = time.monotonic() + 300
    while not dialog.runButton().isEnabled() and time.monotonic() < deadline:
        QTest.qWait(100)  # the rows run as background tasks
    count = "SELECT count(*) FROM signs"
    assert (
        query(tmp_path / "0.gpkg", count)
        == query(tmp_path / "1.gpkg", count)
        == query(inventory, count)
    )
    dialog.deleteLater()
