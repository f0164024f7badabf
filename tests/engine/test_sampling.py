import numpy as np
import pytest
import shapely
from cameras import LAT, LON, write_gpx, write_video
from road_asset_mapper.core.base.tables import Table
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.schema import TRACK
from road_asset_mapper.core.survey.sampling import Spacing, sample_frames
from road_asset_mapper.core.survey.telemetry.track import import_track
from road_asset_mapper.core.training.rendering.drive import Drive
from road_asset_mapper.core.training.rendering.world import build_world


@pytest.mark.parametrize("rate_hz", [1, 18])
def test_frames_are_evenly_spaced_on_the_ground_through_a_stop(rate_hz):
    drive = Drive(build_world(1, 600, empty=True))
    frames = sample_frames(drive.track(cep_m=2, rate_hz=rate_hz), Spacing(6.5))
    true_steps_m = np.hypot(*np.diff(drive.pose_at(frames["video_s"])[0], axis=0).T)
    assert true_steps_m.mean() == pytest.approx(6.5, abs=0.1)
    assert true_steps_m.std() < 0.2


def test_fixed_time_sampling(tmp_path):
    frames = sample_frames(
        import_track(write_gpx(tmp_path / "l.gpx", range(20))), Spacing(seconds=2)
    )
    assert frames["video_s"] == pytest.approx(np.arange(0, 19, 2))


def test_by_default_key_frames_are_among_the_frames(tmp_path):
    video = write_video(tmp_path / "v.mp4", seconds=5)
    frames = sample_frames(import_track(video, write_gpx(tmp_path / "l.gpx", range(6))))
    assert {0, 1, 2, 3, 4} <= set(frames["video_s"].round(3))
    assert (frames["width"][0], frames["height"][0]) == (128, 96)


def test_a_parked_car_is_refused():
    times = np.arange(0, 120, 0.1)
    wander = 2e-5 * np.c_[np.sin(times / 11), np.cos(times / 7)]
    values = {
        "video_s": times,
        "source": "parked.gpx",
        "geometry": shapely.points(wander + (LON, LAT)),
    }
    with pytest.raises(UserError, match="does not move in parked.gpx"):
        sample_frames(Table.of(TRACK, len(times), values))
