"""Deciding from all of a sign's views, on simulated sightings."""

import numpy as np
import pytest
from road_asset_mapper.core.base.tables import Table
from road_asset_mapper.core.common.catalogue import SPEED_LIMIT
from road_asset_mapper.core.common.schema import DETECTIONS
from road_asset_mapper.core.survey.locating.following import confirmed_sightings
from road_asset_mapper.core.survey.locating.georeference import georeference
from road_asset_mapper.core.survey.sampling import Spacing, sample_frames
from road_asset_mapper.core.training.rendering.drive import Drive, front_camera
from road_asset_mapper.core.training.rendering.world import Panel, build_world
from road_asset_mapper.core.training.synthesis.marking_shapes import draw_marking
from road_asset_mapper.core.training.synthesis.sign_faces import draw_face
from road_asset_mapper.scripts.simulation.scoring import score
from road_asset_mapper.scripts.simulation.sightings import simulate_detections

CAMERA, GIVEN, THRESHOLD = front_camera(1920), {"hfov_deg": 90}, 0.5
STOP = (60, 3, 2.4, 0.7, "stop")


def survey(*panels, spacing_m=3, source="drive.mp4"):
    """Each panel is along, right, height, size and class."""
    world, rng = build_world(2, 120, empty=True), np.random.default_rng(0)
    for along_m, right_m, height_m, size_m, name in panels:
        centre_m, facing = np.r_[world.place(along_m, right_m), height_m], world.heading_at(along_m)
        world.panels.append(Panel(draw_face(rng, name), centre_m, size_m, facing + 180))
    drive = Drive(world)
    frames = sample_frames(drive.track(), Spacing(spacing_m))
    frames["source"][:], frames["width"][:], frames["height"][:] = source, 1920, 1080
    return drive, frames, simulate_detections(drive, frames, CAMERA, missed_share=0)


def kept(frames, detections):
    return confirmed_sightings(frames, detections, GIVEN, {"sign": THRESHOLD, "marking": THRESHOLD})


def test_faint_views_count_where_others_show_the_sign():
    _, frames, detections = survey(STOP)
    detections["score"][:] = 0.2
    assert not kept(frames, detections).any()
    detections["score"][-2:] = 0.8
    assert len(detections) > 8
    assert kept(frames, detections).all()


@pytest.mark.parametrize(("scores", "stays"), [([0.7], False), ([0.6, 0.7], False), ([0.95], True)])
def test_a_glimpse_that_other_frames_do_not_bear_out_goes_unless_it_is_sure(scores, stays):
    _, frames, detections = survey(STOP)
    glimpse = detections.take(len(detections) - 4 + np.arange(len(scores)))
    glimpse["score"][:] = scores
    assert kept(frames, glimpse).tolist() == [stays] * len(scores)


def test_a_sign_that_a_van_hides_half_the_time_stays():
    _, frames, detections = survey(STOP)
    detections["score"][:] = 0.65
    assert kept(frames, detections.take(np.arange(len(detections))[-4:])).all()


def test_a_badge_on_the_car_ahead_goes():
    _, frames, _ = survey()
    box = {"x_min": 950, "x_max": 980, "y_min": 500, "y_max": 530}
    values = {"frame_id": frames["frame_id"][:15], "kind": "sign", "class": "stop", "score": 0.8}
    assert not kept(frames, Table.of(DETECTIONS, 15, values | box)).any()


def test_unrelated_photos_are_each_judged_alone():
    _, frames, detections = survey(STOP, spacing_m=6, source="photo.jpg")
    detections["score"][:] = 0.2
    detections["score"][-1] = 0.6
    assert kept(frames, detections).tolist() == (detections["score"] > THRESHOLD).tolist()


def test_one_photo_places_a_sign_within_its_stated_error():
    drive, frames, detections = survey((60, 3, 2.4, 0.9, "stop"), spacing_m=12, source="photo.jpg")
    given = {"": GIVEN | {"gps_cep_m": 0.1}}
    signs = georeference(frames, detections.take([len(detections) - 1]), given).signs
    assert list(signs["method"]) == ["size"]
    (error_m,) = score(signs, drive.true_signs(), 20).errors_m
    assert 1 < error_m < signs["error_m"][0]  # it is larger than the usual sign of its class


def test_a_plate_seen_once_hangs_on_the_post_of_the_sign_above_it():
    _, frames, detections = survey(STOP, (60, 3, 1.85, 0.35, "other"))
    of_plate = np.flatnonzero(detections["class"] == "other")
    seen = detections.take(np.delete(np.arange(len(detections)), of_plate[:-1]))
    assets = georeference(frames, seen, {"": GIVEN})
    assert (list(assets.supports["panels"]), len(assets.unlocated)) == ([2], 0)
    assert np.sort(assets.signs["height_m"]) == pytest.approx([1.85, 2.4], abs=0.1)


def test_a_far_sign_that_passes_below_a_near_one_is_not_put_on_its_post():
    drive, frames, detections = survey((50, 3, 2.6, 0.7, "stop"), (75, 6, 2.2, 0.7, "danger"))
    assets = georeference(frames, detections, {"": GIVEN})
    assert score(assets.signs, drive.true_signs(), 0.6).recall == 1


@pytest.mark.parametrize(("chance", "rule"), [(0.65, ""), (0.95, "may not exceed 80")])
def test_a_doubtful_type_states_no_rule(chance, rule):
    _, frames, detections = survey((60, 3, 2.4, 0.7, "prohibition"))
    detections["type"][:], detections["legend"][:] = f"{SPEED_LIMIT}80", "80"
    detections["type_score"][:] = chance
    detections["type_score"][0] = 0.99  # one far view that is sure by chance
    (said,) = georeference(frames, detections, {"": GIVEN}).signs["rule"]
    assert rule in said if rule else not said


def painted_arrow():
    drive, frames, _ = survey()
    arrow = draw_marking(np.random.default_rng(0), "arrow_straight")
    drive.world.markings.append(arrow.moved(*drive.world.place(60), drive.world.heading_at(60)))
    return frames, simulate_detections(drive, frames, CAMERA, missed_share=0)


def test_faint_views_count_where_others_show_the_paint():
    frames, detections = painted_arrow()
    detections["score"][:] = 0.3
    assert len(detections) > 4 and not kept(frames, detections).any()
    detections["score"][-2:] = 0.8
    assert kept(frames, detections).all()


def test_an_arrow_in_one_frame_alone_goes_however_sure():
    frames, detections = painted_arrow()
    glimpse = detections.take([len(detections) - 2])
    glimpse["score"][:] = 0.99
    assert not kept(frames, glimpse).any()


@pytest.mark.parametrize(("score", "stays"), [(0.7, False), (0.9, True)])
def test_where_frames_are_far_apart_one_sure_view_of_paint_is_enough(score, stays):
    frames, detections = painted_arrow()
    glimpse = detections.take([len(detections) - 2])
    glimpse["score"][:] = score
    sparse = frames.take((frames["frame_id"] - glimpse["frame_id"][0]) % 6 == 0)
    assert kept(sparse, glimpse).tolist() == [stays]


def test_a_reflection_that_moves_with_the_car_is_no_marking():
    frames, detections = painted_arrow()
    reflection = detections.take(np.full(12, len(detections) - 2))
    reflection["frame_id"][:] = frames["frame_id"][5:29:2]
    reflection["det_id"][:] = np.arange(12)
    assert not kept(frames, reflection).any()
