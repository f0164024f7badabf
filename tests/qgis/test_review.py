"""A review from the first click to mapping the survey again."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from desk import Desk
from qgis.core import QgsPointXY, QgsProcessingUtils, QgsProject, QgsVectorLayer

KILLED_AFTER_A_KEY = """
import os, signal, sys
from qgis.core import QgsApplication
application = QgsApplication([], True)
application.initQgis()
from desk import Desk
desk = Desk()
desk.load(sys.argv[1], "signs")
desk.press("N", "X")
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def path(inventory, tmp_path):
    return Path(shutil.copy(inventory, tmp_path / "roads.gpkg"))


def query(path, text):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(text).fetchall()


def lone_signs(layer):
    posts = [feature["support_id"] for feature in layer.getFeatures()]
    return [f for f in layer.getFeatures() if posts.count(f["support_id"]) == 1 and f["views"] > 6]


def metres(a, b):
    return ((a.x() - b.x()) ** 2 * 0.51 + (a.y() - b.y()) ** 2) ** 0.5 * 111_000


def test_decisions_survive_closing_and_mapping_again(run, rendered, path):
    desk = Desk()
    signs, track = desk.load(path, "signs", "track")
    first, second, missed, *_ = lone_signs(signs)
    boxes = query(
        path,
        "SELECT frame_id, x_min, y_min, x_max, y_max FROM detections WHERE asset_id = "
        f"{missed['asset_id']} AND x_max < 1270 AND x_min > 10 ORDER BY frame_id DESC LIMIT 3",
    )[::-1]
    signs.dataProvider().deleteFeatures([missed.id()])

    desk.click_on(first)
    desk.press("E")
    desk.type(desk.dock.form.asset_class, "Give way")
    desk.type(desk.dock.form.bearing, "12,0")
    assert (desk.record["class"], desk.record["facing"]) == ("give_way", 12)
    desk.press("Control+Z")
    assert (desk.record["class"], desk.record["facing"]) == ("give_way", first["facing"])
    assert signs.getFeature(first.id())["review"] == "corrected"
    desk.click_on(second)
    desk.press("X")

    (frames,) = desk.load(path, "frames")
    desk.click_on(frames.getFeature(boxes[0][0]))
    desk.wait()
    desk.press("A")
    for frame_id, *box in boxes:
        desk.press(*["Right"] * (frame_id - desk.viewer.frame["frame_id"]))
        desk.drag(*box)
    desk.press("Return")
    assert "Choose its class" in desk.dock.notice.text()
    desk.type(desk.dock.form.asset_class, missed["class"])
    assert (desk.record["review"], desk.record["views"]) == ("added", 3)
    assert metres(QgsPointXY(*desk.record["geom"]), missed.geometry().asPoint()) < 0.6
    assert desk.viewer.views.count() == 3
    decided = "SELECT asset_id, class, facing, review, geom FROM signs WHERE review != 'unreviewed'"
    decisions, log, count = (
        query(path, decided),
        query(path, "SELECT * FROM review_log"),
        signs.featureCount(),
    )
    assert len(decisions) == 3
    desk.close()

    desk = Desk()
    (signs,) = desk.load(path, "signs")
    desk.click_on(second)
    assert "rejected" in desk.dock.title.text()
    inputs = {"GPS": rendered / "drive.gpx", "FRONT_CAMERA": "hfov_deg=90", "COUNTRY": "DE"}
    run("mapsurvey", FRONT=rendered / "front.mp4", **inputs, OUTPUT=path)
    assert (query(path, decided), query(path, "SELECT * FROM review_log")) == (decisions, log)
    assert query(path, "SELECT count(*) FROM signs") == [(count,)]
    desk.click_on(first)
    desk.press("Control+Z", "Control+Z")
    assert signs.getFeature(second.id())["review"] == "unreviewed", desk.dock.notice.text()
    desk.close()


def test_moving_merging_and_splitting(desk, path):
    signs, markings = desk.load(path, "signs", "markings")
    a, b, *_ = lone_signs(signs)
    desk.click_on(a)
    desk.press("G")
    desk.click_on(b)
    assert desk.record["views"] == a["views"] + b["views"]
    assert not signs.getFeature(b.id()).isValid()
    own = query(path, f"SELECT count(*) FROM pictures WHERE asset_id = {a['asset_id']}")[0][0]
    assert desk.viewer.views.count() == own - 2
    desk.press("Control+Z", "2", "3", "4", "S")
    assert (desk.record["review"], desk.record["views"]) == ("added", 3), desk.dock.notice.text()
    assert metres(QgsPointXY(*desk.record["geom"]), a.geometry().asPoint()) < 2

    marking = next(markings.getFeatures())
    centre = marking.geometry().convexHull().centroid().asPoint()
    desk.click_on(marking)
    desk.press("M")
    desk.click(target := QgsPointXY(centre.x() + 2e-5, centre.y()))
    desk.press("Shift+Up")
    moved = markings.getFeature(marking.id()).geometry()
    assert metres(moved.convexHull().centroid().asPoint(), target) == pytest.approx(0.25, abs=0.06)
    assert moved.area() == pytest.approx(marking.geometry().area())


def test_a_line_shows_its_frame_and_is_corrected_and_moved(desk, path):
    (lines,) = desk.load(path, "lines")
    line = next(lines.getFeatures("pattern = 'dashed'"))
    desk.click_on(line)
    assert desk.dock.title.text().startswith("Lane line, dashed, white")
    assert desk.viewer.frame_view.picture.pixmap().width() == 1280
    desk.dock.form.colour.setFocus()
    desk.press("Down")
    assert (desk.record["colour"], desk.record["review"]) == ("yellow", "corrected")
    desk.press("Shift+Up")
    moved = lines.getFeature(line.id()).geometry()
    assert moved.length() == pytest.approx(line.geometry().length())
    starts = (QgsPointXY(each.vertexAt(0)) for each in (moved, line.geometry()))
    assert metres(*starts) == pytest.approx(0.25, abs=0.02)


def test_the_queue_leads_through_every_record_and_an_unlocated_one_is_placed(desk, path):
    signs, unlocated = desk.load(path, "signs", "unlocated")
    if not unlocated.featureCount():
        (sign,) = lone_signs(signs)[:1]
        sign.setFields(unlocated.fields())
        sign["asset_id"], sign["kind"], sign["class"], sign["review"] = (
            999,
            "sign",
            "stop",
            "unreviewed",
        )
        unlocated.dataProvider().addFeature(sign)
    desk.press("N")
    waiting = desk.record
    assert desk.session.layer_name == "unlocated"
    desk.press("M")
    desk.click(QgsPointXY(*waiting["geom"]))
    assert (desk.record["asset_id"], desk.record["review"]) == (waiting["asset_id"], "corrected")
    assert desk.session.layer_name == f"{waiting['kind']}s"
    desk.press("N", *["C"] * 40)
    assert "Nothing in this queue" in desk.dock.notice.text()
    assert "confident records: 100.0%" in desk.dock.progress.text()
    assert not query(path, "SELECT 1 FROM markings WHERE review = 'unreviewed'")


def test_killing_qgis_loses_no_decision(path):
    support = Path(__file__).parents[1] / "support"
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER_A_KEY, path], cwd=support)
    assert killed.returncode == -signal.SIGKILL
    ((layer, after),) = query(path, "SELECT layer, after FROM review_log LIMIT 1")
    assert after == '{"review": "rejected"}'
    assert "rejected" in [
        f["review"] for f in QgsVectorLayer(f"{path}|layername={layer}").getFeatures()
    ]


def test_a_temporary_inventory_is_moved_to_safety_by_the_first_decision(desk, inventory, tmp_path):
    temporary = shutil.copy(inventory, QgsProcessingUtils.generateTempFilename("OUTPUT.gpkg"))
    (signs,) = desk.load(temporary, "signs")
    QgsProject.instance().setPresetHomePath(str(tmp_path))
    desk.click_on(sign := lone_signs(signs)[0])
    desk.press("C")
    (kept,) = tmp_path.glob("*.gpkg")
    assert str(kept) in signs.source()
    assert signs.getFeature(sign.id())["review"] == "confirmed"
    assert kept.name in desk.dock.progress.text()


def test_a_sign_that_a_later_drive_missed_is_judged_in_the_dock(desk, path):
    (signs,) = desk.load(path, "signs")
    missed = lone_signs(signs)[0]
    signs.dataProvider().changeAttributeValues(
        {missed.id(): {signs.fields().indexOf("status"): "not_seen"}}
    )
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "INSERT INTO observations (asset_id, survey, finding) VALUES (?, 2, 'not_seen')",
            [missed["asset_id"]],
        )
    desk.click_on(missed)
    assert "did not see it" in desk.dock.question.text()
    desk.press("Y")
    assert signs.getFeature(missed.id())["status"] == "gone"
    desk.press("Control+Z", "D")
    assert signs.getFeature(missed.id())["status"] == "seen"
    assert not desk.dock.buttons["accept"].isVisible()
