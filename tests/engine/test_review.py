import shutil

import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from inventories import execute, rows, sign, survey
from road_asset_mapper.core.base.tables import read_table
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.inventory.geometry import to_blob, to_shape, wkb_of
from road_asset_mapper.core.common.inventory.opening import reading
from road_asset_mapper.core.common.review import queue
from road_asset_mapper.core.common.review.actions import Reviewer
from road_asset_mapper.core.common.review.log import undo
from road_asset_mapper.core.common.schema import DETECTIONS, FRAMES
from road_asset_mapper.core.survey.refitting import fit_split
from road_asset_mapper.core.training.reviewed import apply_review

SIGNS = [(40, 2, "stop"), (70, 2, "danger"), (70, 2.8, "prohibition"), (100, 2, "no_entry")]
SIGNS += [(108, 2, "parking"), (160, 2, "mandatory"), (250, 2, "priority")]
TABLES = ("signs", "supports", "unlocated", "detections", "pictures")


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    return survey(tmp_path_factory.mktemp("review") / "mapped.gpkg", 1, 300, SIGNS, cep_m=0)


@pytest.fixture
def reviewer(mapped, tmp_path):
    return Reviewer(shutil.copyfile(mapped, tmp_path / "roads.gpkg"), "inspector")


def everything(path):
    return {table: rows(path, table) for table in TABLES}


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.lists(st.floats(-1e7, 1e7), min_size=2, max_size=2), min_size=3, max_size=9))
def test_shapes_are_stored_as_other_programs_read_them(points):
    for shape, header, geometry in (
        (points[0], 8, shapely.Point(points[0])),
        ([[*points, points[0]]], 40, shapely.Polygon([*points, points[0]])),
    ):
        assert to_shape(wkb_of(to_blob(shape, 4326))) == shape
        assert shapely.from_wkb(to_blob(shape, 4326)[header:]).equals_exact(geometry, 0)


def test_every_decision_is_logged_and_can_be_undone_in_turn(reviewer):
    path = reviewer.path
    ids = {name: sign(path, name)["asset_id"] for _, _, name in SIGNS}
    states = [everything(path)]
    for decide in (
        lambda: reviewer.confirm(ids["stop"]),
        lambda: reviewer.reject(ids["mandatory"]),
        lambda: reviewer.correct(ids["priority"], {"class": "give_way", "facing": 10.0}),
        lambda: reviewer.move(ids["danger"], [687000.0, 4924000.0]),
        lambda: reviewer.merge(ids["no_entry"], [ids["parking"]]),
    ):
        decide()
        states.append(everything(path))
        assert states[-1] != states[-2]
    first = rows(path, "review_log")[0]
    assert (first["who"], first["action"]) == ("inspector", "confirm")
    assert (first["before"], first["after"]) == (
        '{"review": "unreviewed"}',
        '{"review": "confirmed"}',
    )
    assert sign(path, "give_way")["rule"] == "Traffic heading south must give way."
    assert sorted(s["panels"] for s in rows(path, "supports")) == [1] * 5
    moved = pyogrio.raw.read(path, "signs", bbox=(686999, 4923999, 687001, 4924001))
    assert len(moved[2]) == 1  # so the spatial index followed
    for earlier in states[-2::-1]:
        undo(path, "inspector")
        assert everything(path) == earlier
    with pytest.raises(UserError, match="no decision"):
        undo(path, "inspector")


def test_an_undo_never_overwrites_a_later_edit(reviewer):
    reviewer.correct(1, {"legend": "3 t"})
    execute(reviewer.path, "UPDATE signs SET legend = '4 t' WHERE asset_id = 1")
    before = everything(reviewer.path)
    with pytest.raises(UserError, match="changed by other means"):
        undo(reviewer.path, "inspector")
    assert everything(reviewer.path) == before


def test_a_split_puts_two_merged_signs_back_where_they_stand(reviewer):
    a, b = sign(reviewer.path, "no_entry"), sign(reviewer.path, "parking")
    views = [d["det_id"] for d in rows(reviewer.path, "detections", "asset_id", b["asset_id"])]
    reviewer.merge(a["asset_id"], [b["asset_id"]])
    with reading(reviewer.path) as inventory:
        fitted = fit_split(inventory, a["asset_id"], views)
    new_id = reviewer.split(a["asset_id"], views, **fitted)
    again = sign(reviewer.path, "parking")
    assert (again["asset_id"], again["review"], again["views"]) == (new_id, "added", len(views))
    assert new_id > 7
    assert np.hypot(*np.subtract(again["geom"], b["geom"])) < 0.2
    assert len(rows(reviewer.path, "pictures", "asset_id", new_id)) == 1


def test_a_legend_and_its_type_are_corrected_together(reviewer):
    reviewer.correct(1, {"type": "regulatory--maximum-speed-limit-50"})
    reviewer.correct(1, {"legend": "30"})
    record = rows(reviewer.path, "signs", "asset_id", 1)[0]
    assert (record["class"], record["type"][-2:]) == ("prohibition", "30")
    assert (record["rule_key"], record["rule_value"]) == ("maxspeed", "30")


def test_the_queue_is_urgent_first_and_its_sample_estimates_precision(reviewer):
    execute(
        reviewer.path,
        "UPDATE signs SET score = 0.95, type = NULL",
        "UPDATE signs SET score = 0.55 WHERE asset_id = 6",
        "UPDATE signs SET legend_by = 'unread' WHERE asset_id = 4",
        "INSERT INTO unlocated (asset_id, kind, review) VALUES (99, 'sign', 'unreviewed')",
    )
    with reading(reviewer.path) as inventory:
        built = queue.build_queue(inventory)
    urgent = [pair for pair in built.reasons.items() if pair[0] < 8 or pair[0] == 99][:3]
    assert urgent == [(99, queue.UNLOCATED), (6, queue.LOW_SCORE), (4, queue.UNREAD_LEGEND)]
    assert sorted(built.sample) == [1, 2, 3, 4, 5, 7] != built.sample
    reviewer.confirm(1)
    reviewer.reject(7)
    reviewer.merge(4, [5])
    with reading(reviewer.path) as inventory:
        later = queue.build_queue(inventory)
        precision = queue.estimated_precision(inventory, later)
    assert later.sample == built.sample
    assert (precision.hits, precision.total) == (2, 4)
    assert precision.interval == pytest.approx((0.150, 0.850), abs=0.001)


def test_training_labels_follow_the_review(reviewer):
    reviewer.reject(sign(reviewer.path, "priority")["asset_id"])
    reviewer.correct(sign(reviewer.path, "mandatory")["asset_id"], {"class": "no_parking"})
    tables = (read_table(reviewer.path, t, t.name) for t in (FRAMES, DETECTIONS))
    frames, labels, judged = apply_review(reviewer.path, *tables, reviewed_only=True)
    assert set(labels["class"][np.isin(labels["frame_id"], frames["frame_id"])]) == {"no_parking"}
    assert judged.all()
    assert (~np.isin(frames["frame_id"], labels["frame_id"])).any()  # where the false one was
