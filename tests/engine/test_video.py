import numpy as np
import pytest
from cameras import flag_rotation, frame_number, write_video
from road_asset_mapper.core.base.video.clip import open_clip
from road_asset_mapper.core.common.errors import UserError

UNEVEN_S = np.cumsum(np.random.default_rng(0).choice([0.02, 0.04, 0.25], 60)) - 0.25


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("h264.MP4", {}),
        ("ten bit.mp4", {"codec": "libx265", "pixels": "yuv420p10le"}),
        ("variable rate.mp4", {"times_s": UNEVEN_S}),
        ("stream.ts", {}),
        ("путь 道路.mkv", {}),
    ],
)
def test_the_picture_at_a_time_is_the_one_that_was_filmed_then(tmp_path, name, options):
    clip = open_clip(write_video(tmp_path / name, seconds=6, **options))
    times_s = options.get("times_s", np.arange(60) / 10)
    wanted = [0, 3, 9, 10, 11, 28, 29, 47, 58, 59]
    numbers = clip.nearest_frames(times_s[wanted] - times_s[0])
    pictures = dict(clip.pictures(numbers))
    assert [frame_number(pictures[number]) for number in numbers] == wanted


def test_a_5_3k_picture_is_read_whole(tmp_path):
    clip = open_clip(write_video(tmp_path / "big.mp4", 0.2, size=(5312, 2988)))
    ((_, picture),) = clip.pictures(np.array([1]))
    assert (picture.shape, frame_number(picture)) == ((2988, 5312, 3), 1)


@pytest.mark.parametrize(("matrix", "clockwise"), [((0, 1, -1, 0), 1), ((-1, 0, 0, -1), 2)])
def test_the_rotation_flag_is_applied(tmp_path, matrix, clockwise):
    flag_rotation(write_video(tmp_path / "turned.mp4"), matrix)
    clip = open_clip(tmp_path / "turned.mp4")
    ((_, picture),) = clip.pictures(np.array([5]))
    assert picture.shape[:2] == (clip.height, clip.width)
    assert frame_number(np.rot90(picture, clockwise)) == 5


def test_a_truncated_video_is_named(tmp_path):
    video = write_video(tmp_path / "cut.mp4")
    video.write_bytes(video.read_bytes()[:1500])
    with pytest.raises(UserError, match="cut.mp4 is truncated.*memory card"):
        open_clip(video)
