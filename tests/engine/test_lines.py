"""Lines from simulated strokes: their geometry, their joining, and their life in an inventory."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from inventories import execute, rows
from road_asset_mapper.core.base.inventory_tables import standing_table
from road_asset_mapper.core.base.tables import Table
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.inventory.opening import reading
from road_asset_mapper.core.common.review.actions import Reviewer
from road_asset_mapper.core.common.schema import DETECTIONS, FRAMES, LINES
from road_asset_mapper.core.merging.merge import merge_survey
from road_asset_mapper.core.products.handover.summary import survey_summary
from road_asset_mapper.core.survey.camera.mount import Mount
from road_asset_mapper.core.survey.locating.georeference import georeference
from road_asset_mapper.core.survey.recognition.line_paint import cross_section
from road_asset_mapper.core.survey.storing.cameras import camera_record
from road_asset_mapper.core.survey.storing.evidence import worth_storing
from road_asset_mapper.core.survey.storing.write import write_inventory
from road_asset_mapper.core.training.rendering.drive import Drive, front_camera
from road_asset_mapper.core.training.rendering.world import build_world, vary_lines
from road_asset_mapper.scripts.simulation.scoring import score_lines
from road_asset_mapper.scripts.simulation.sightings import simulate_survey

CAMERA = front_camera(1920)
GIVEN = {"": {"hfov_deg": 90, "height_m": CAMERA.height_m, "pitch_deg": CAMERA.pitch_deg}}
ROAD = build_world(4, 300, empty=True)


def simulated(drives, cep_m=0.0):
    return simulate_survey(drives, CAMERA, cep_m, with_lines=True)


def varied(seed):
    world = build_world(seed, 400, keep_left=seed % 2 == 0, empty=True)
    vary_lines(np.random.default_rng(seed), world)
    return Drive(world, seed)


def metres(lines, pattern):
    return lines["length_m"][lines["pattern"] == pattern].sum()


@pytest.mark.parametrize("seed", range(3))
def test_each_line_is_one_record_cut_where_its_look_changes(seed):
    drive = varied(seed)
    lines, truth = georeference(*simulated([drive]), GIVEN).lines, drive.true_lines()
    result = score_lines(lines, truth)
    is_long = shapely.length(shapely.transform(truth["geometry"], drive.plane.to_metres)) > 45
    assert result.shares_found[is_long].min() > 0.8
    assert result.shares_found[is_long].mean() > 0.93
    assert result.share_real > 0.97
    for name in ("edge_line", "stop_line"):
        assert (lines["class"] == name).sum() == (truth["class"] == name).sum()
    assert len(lines) <= len(truth) + 1  # the camera sees a little further than the drive goes


@pytest.mark.parametrize("gps_seed", range(3))
def test_a_second_pass_with_a_drifting_receiver_lengthens_the_lines_and_doubles_none(gps_seed):
    short = Drive(replace(ROAD, length_m=180), 1, gps_seed=gps_seed)
    long = Drive(ROAD, 2, start_utc_s=short.start_utc_s + 900, gps_seed=gps_seed)
    lines = georeference(*simulated([short, long], cep_m=2), GIVEN).lines
    assert sorted(lines["pattern"]) == ["dashed", "solid", "solid"]
    assert lines["length_m"] == pytest.approx([310] * 3, abs=20)
    assert lines["passes"].tolist() == [2, 2, 2]


def test_a_drive_that_comes_by_twice_maps_each_line_once():
    frames, detections = simulated([Drive(ROAD, 1)])
    again, seen_again = (
        frames.take(np.arange(len(frames))),
        detections.take(np.arange(len(detections))),
    )
    for name in ("drive_s", "video_s", "utc"):
        again[name][:] += 500
    again["frame_id"][:] += len(frames)
    seen_again["frame_id"][:] += len(frames)
    both = Table.joined(FRAMES, [frames, again]), Table.joined(DETECTIONS, [detections, seen_again])
    assert georeference(*both, GIVEN).lines["passes"].tolist() == [2, 2, 2]


def test_a_streak_that_other_frames_do_not_show_is_no_line():
    frames, detections = simulated([Drive(ROAD, 1)])
    kept = (detections["class"] != "edge_line") | (detections["frame_id"] % 15 == 0)
    lines = georeference(frames, detections.take(kept), GIVEN).lines
    assert lines["class"].tolist() == ["lane_line"]


def test_an_edited_outline_of_a_line_is_refused_with_the_remedy():
    frames, detections = simulated([Drive(replace(ROAD, length_m=30), 1)])
    detections["outline"][3] = "POLYGON ((0 0, 9 0, 9 9, 0 0))"
    with pytest.raises(UserError, match="detection 4 .* detect again"):
        georeference(frames, detections, GIVEN)


@pytest.mark.parametrize("light", [0.35, 1.0])
@pytest.mark.parametrize(
    ("paint", "columns", "colour", "is_double"),
    [
        ((220, 220, 220), [(28, 32)], "white", False),
        ((70, 190, 220), [(28, 32)], "yellow", False),
        ((70, 190, 220), [(24, 28), (32, 36)], "yellow", True),
        ((45, 80, 100), [(24, 28), (32, 36)], "yellow", True),  # no brighter than the road
        ((220, 220, 220), [(28, 32), (37, 64)], "white", False),  # beside a pale pavement
    ],
)
def test_paint_is_read_alike_in_sun_and_shade(light, paint, columns, colour, is_double):
    view = np.full((80, 64, 3), (96, 88, 84), float)
    for start, end in columns:
        view[:, start:end] = paint
    points_px = np.c_[np.full(20, 30), np.arange(2, 80, 4)]
    section = cross_section((view * light).astype(np.uint8), points_px)
    assert (section.colour, section.is_double) == (colour, is_double)
    assert section.screening > 0.85


def test_grey_footage_has_no_colour_and_worn_paint_screens_low():
    view = np.full((80, 64, 3), 90, np.uint8)
    view[:40, 28:32] = 125
    section = cross_section(view, np.c_[np.full(20, 30), np.arange(2, 80, 4)])
    assert section.colour == "" and section.screening < 0.4


def inventory_of(path, seed, world=ROAD):
    """The same seed is the same footage."""
    drive = Drive(world, seed, start_utc_s=1.78e9 + seed * 1e6)
    frames, detections = simulated([drive], cep_m=1)
    frames["drive"][:], frames["source"][:] = 1, f"drive {seed}.mp4"
    assets = georeference(frames, detections, {"": GIVEN[""] | {"gps_cep_m": 1}})
    assets = replace(assets, detections=assets.detections.take(worth_storing(assets, frames)))
    settings = {
        "surveys": [str(path)],
        "cameras": {"1": camera_record(*assets.cameras[1], Mount(), 1)},
    }
    write_inventory(path, drive.track(), frames, assets, [], "EPSG:32632", settings)
    return path


def states(path):
    return sorted((row["pattern"], row["status"]) for row in rows(path, "lines"))


def test_a_longer_drive_sees_the_known_lines_and_adds_only_what_lies_beyond(tmp_path):
    roads = inventory_of(tmp_path / "roads.gpkg", 1, replace(ROAD, length_m=150))
    before = rows(roads, "lines")
    merge_survey(roads, inventory_of(tmp_path / "later.gpkg", 2))
    after = rows(roads, "lines")
    assert [row["geom"] for row in after[:3]] == [row["geom"] for row in before]
    assert [row["status"] for row in after] == ["seen"] * 3 + ["new"] * 3
    with reading(roads) as inventory:
        assert metres(standing_table(inventory, LINES), "solid") == pytest.approx(620, abs=25)
    sighted = {row["asset_id"] for row in rows(roads, "detections")}
    assert sighted == {row["asset_id"] for row in after}


def test_repainting_and_removal_await_a_verdict(tmp_path):
    roads = inventory_of(tmp_path / "roads.gpkg", 1)
    centre, left, right = ROAD.lines
    repainted = replace(ROAD, lines=[replace(centre, pattern="double", colour="yellow"), right])
    merge_survey(roads, inventory_of(tmp_path / "later.gpkg", 2, repainted))
    assert states(roads) == [("dashed", "changed"), ("solid", "not_seen"), ("solid", "seen")]
    (changed,) = rows(roads, "lines", "status", "changed")
    assert changed["change"] == "double yellow"
    Reviewer(roads, "inspector").accept(changed["asset_id"])
    (now,) = rows(roads, "lines", "asset_id", changed["asset_id"])
    assert (now["pattern"], now["colour"], now["status"]) == ("double", "yellow", "seen")


def test_the_same_footage_again_keeps_ids_and_corrections_of_lines(tmp_path):
    roads = inventory_of(tmp_path / "roads.gpkg", 1)
    first, *_ = ids = [row["asset_id"] for row in rows(roads, "lines")]
    Reviewer(roads, "inspector").correct(first, {"colour": "yellow"})
    execute(roads, f"UPDATE lines SET note = 'repaint' WHERE asset_id = {ids[1]}")
    merge_survey(roads, inventory_of(tmp_path / "again.gpkg", 1))
    after = rows(roads, "lines")
    assert [row["asset_id"] for row in after] == ids
    assert (after[0]["colour"], after[1]["note"]) == ("yellow", "repaint")


def test_the_summary_gives_metres_by_pattern_and_colour_without_rejected_lines(tmp_path):
    roads = inventory_of(tmp_path / "roads.gpkg", 1)
    (dashed,) = rows(roads, "lines", "pattern", "dashed")
    rejected, kept = rows(roads, "lines", "pattern", "solid")
    Reviewer(roads, "inspector").reject(rejected["asset_id"])
    with reading(roads) as inventory:
        page = survey_summary(inventory, "roads")[0].partition("Metres of line")[2]
    for line in (dashed, kept):
        cells = page.partition(f">{line['pattern']}<")[2].replace("<", ">").split(">")
        assert int(next(filter(str.isdigit, cells))) == pytest.approx(line["length_m"], abs=1)
