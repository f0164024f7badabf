import json
from contextlib import suppress
from datetime import datetime

import numpy as np
import pytest
from cameras import (
    LON,
    START_S,
    Log,
    add_blackvue,
    add_camm,
    add_gopro,
    gopro_payload,
    nmea,
    northward,
    record,
    write_gopro,
    write_gpx,
    write_video,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.programs import find_exiftool
from road_asset_mapper.core.survey.sampling import sample_frames
from road_asset_mapper.core.survey.telemetry import gpmf
from road_asset_mapper.core.survey.telemetry.export import write_csv, write_jpegs
from road_asset_mapper.core.survey.telemetry.export import write_gpx as export_gpx
from road_asset_mapper.core.survey.telemetry.nmea import read_nmea
from road_asset_mapper.core.survey.telemetry.track import import_track


def assert_in_step(track, first_s=0.0, rate=1):
    """Each fix is where the vehicle was at that moment of the video."""
    assert len(track) > 2
    expected = northward(first_s + track["video_s"] * rate)
    assert track.lon_lat[:, 1] == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize(
    ("streams", "lon"), [(("GPS5",), LON + 0.001), (("GPS9",), LON), (("GPS5", "GPS9"), LON)]
)
def test_gopro_streams_are_read_once_and_gps9_wins(tmp_path, streams, lon):
    track = import_track(write_gopro(tmp_path / "GX010001.MP4", streams=streams))
    assert len(track) == 40
    assert track.lon_lat[:, 0] == pytest.approx(lon)
    assert track["utc"][0] == START_S
    assert_in_step(track)


def test_a_week_of_cards_with_chapters_previews_and_a_broken_clip(tmp_path):
    monday, tuesday = (tmp_path / day / "DCIM" / "100GOPRO" for day in ("пн 1", "tue"))
    for name, first_s in (("GX010002.MP4", 100), ("GX020001.MP4", 4), ("GX010001.MP4", 0)):
        write_gopro(monday / name, first_s)
    write_gopro(tuesday / "GX010001.MP4", 500)
    for name in ("GL010001.LRV", "GX010001.THM", "._GX010001.MP4", "GX010009.MP4"):
        (monday / name).write_bytes(b"not a video")
    log = Log()
    track = import_track(tmp_path, progress=log.progress)
    assert np.bincount(track["drive"].astype(int)).tolist() == [0, 80, 40, 40]
    joined = track.take(track["drive"] == 1)
    assert joined.lon_lat[:, 1] == pytest.approx(northward(joined["drive_s"]), abs=2e-6)
    assert "GX010009.MP4" in log
    assert "Files left out: 1" in log
    assert np.diff(sample_frames(joined)["dist_m"]).max() < 4.1  # no hole between chapters


@pytest.mark.parametrize("stream", ["GPS5", "GPS9"])
def test_a_time_lapse_is_placed_by_its_own_telemetry(tmp_path, stream):
    video = write_gopro(tmp_path / "GX010001.MP4", rate=5, streams=(stream,))
    assert_in_step(sample_frames(import_track(video)), rate=5)
    with pytest.raises(UserError, match="time-lapse"):
        import_track(video, write_gpx(tmp_path / "log.gpx", range(30)))


@pytest.mark.parametrize("add", [add_camm, add_blackvue])
def test_other_embedded_formats(tmp_path, add):
    assert_in_step(import_track(add(write_video(tmp_path / "clip.mp4"), range(5))))


def test_side_car_logs_are_found(tmp_path):
    blackvue = write_video(tmp_path / "a" / "20260528_120000_NF.mp4", start_s=None)
    blackvue.with_name("20260528_120000_N.gps").write_bytes(nmea(range(5), camera_clock=True))
    assert_in_step(import_track(blackvue))
    write_gpx(tmp_path / "b" / "Drive.GPX", range(9))
    assert_in_step(import_track(write_video(tmp_path / "b" / "Drive.mp4", start_s=START_S + 3)), 3)


def test_a_folder_of_logs_serves_many_videos(tmp_path):
    for name, first_s in (("one", 10), ("two", 1000)):
        write_video(tmp_path / "videos" / f"{name}.mp4", start_s=START_S + first_s)
        write_gpx(
            tmp_path / "logs" / f"{name}.gpx",
            range(first_s - 10, first_s + 50),
            zone="+02:00",
            zone_h=2,
        )
    track = import_track(tmp_path / "videos", tmp_path / "logs")
    assert_in_step(track.take(track["drive"] == 1), 10)
    assert_in_step(track.take(track["drive"] == 2), 1000)


@pytest.mark.parametrize("zone_h", [2, -7, 5.5])
def test_a_camera_on_local_time_is_shifted_and_told(tmp_path, zone_h):
    video, log = write_video(tmp_path / "v.mp4", start_s=START_S + 20 + zone_h * 3600), Log()
    track = import_track(video, write_gpx(tmp_path / "l.gpx", range(60)), progress=log.progress)
    assert_in_step(track, 20)
    assert f"{-zone_h:+g} h" in log


def test_the_time_offset_is_added_to_the_camera_clock(tmp_path):
    video, gps = write_video(tmp_path / "v.mp4"), write_gpx(tmp_path / "l.gpx", range(60))
    assert_in_step(import_track(video, gps, offset_s=12.5), 12.5)


def test_an_ambiguous_time_zone_is_refused(tmp_path):
    video = write_video(tmp_path / "v.mp4", start_s=START_S + 5 * 3600 + 60)
    with pytest.raises(UserError, match="Several time zones.*-18000 s"):
        import_track(video, write_gpx(tmp_path / "l.gpx", range(0, 8000, 10)))


def test_no_overlap_shows_both_ranges_and_the_shift(tmp_path):
    video = write_video(tmp_path / "v.mp4", start_s=START_S + 200_000)
    with pytest.raises(UserError, match=r"v.mp4 \(2026-05-31.*l.gpx \(2026-05-28.*-200000 s"):
        import_track(video, write_gpx(tmp_path / "l.gpx", range(60)))


def test_missing_gps_is_explained(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="GX010001.MP4 .*no lock"):
        import_track(write_gopro(tmp_path / "GX010001.MP4", lock=0))
    header = record(b"DEVC", b"\0", record(b"MINF", b"c", b"HERO12 Black"))
    with pytest.raises(UserError, match="HERO12 Black, which has no GPS receiver"):
        import_track(add_gopro(write_video(tmp_path / "twelve.mp4"), settings=header))
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UserError, match="plain.mp4 has no GPS.*install ExifTool"):
        import_track(write_video(tmp_path / "plain.mp4"))


def write_rows(path, rows):
    path.write_text("time,lat,lon\n" + "".join(f"{START_S + t},{y},{x}\n" for t, y, x in rows))
    return path


def test_cleaning_keeps_both_sides_of_a_tunnel(tmp_path):
    good = [
        (t, northward(t), LON) for t in (*range(10, 30), *range(90, 200)) if t not in (100, 120)
    ]
    stuck_in_london = [(t, 51.5, -0.1) for t in range(10)]
    wild = [(100, northward(100), LON + 0.0007), (120, 0.5, 30), good[5]]
    log = Log()
    track = import_track(
        write_rows(tmp_path / "log.csv", stuck_in_london + good + wild), progress=log.progress
    )
    assert (track["utc"] - START_S).tolist() == [t for t, _, _ in good]
    assert "1 with a repeated time, 12 in wild jumps" in log
    frames = sample_frames(track, progress=log.progress)
    assert not ((frames["utc"] > START_S + 29.1) & (frames["utc"] < START_S + 89.9)).any()
    assert "Not covered: 610 m" in log


@pytest.mark.parametrize(
    "text",
    [
        "time,lat,lon\n2026-05-28T20:26:40Z,45.5,11.25\n2026-05-28T20:26:41Z,45.5001,11.25\n",
        "\ufeffSurvey 3\r\n\r\nLongitude;LATITUDE;Date;Time\r\n11,25;45,5;28.05.2026;"
        "20:26:40\r\n;;;\r\n"
        "11,25;45,5001;28.05.2026;20:26:41\r\n",
        "Timestamp\tLat\tLng\n5/28/2026 8:26:40 PM\t45.5\t11.25\n5/28/2026 8:26:41 "
        "PM\t45.5001\t11.25",
        'utc, lat, lon\r1780000000000, "45,5", "11,25"\r1780000001000, "45,5001", "11,25"\r',
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    (tmp_path / "my log.csv").write_bytes(text.encode())
    track = import_track(tmp_path / "my log.csv")
    assert track.lon_lat.tolist() == [[11.25, 45.5], [11.25, 45.5001]]
    assert track["utc"].tolist() == [START_S, START_S + 1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,lat,lon\n03/04/2026 10:00:00,45,11\n", "Line 2.*day/month or month/day"),
        ("time,lat,lon\n1780000000,45,5,11,25\n", "Line 2.*decimal commas"),
        ("time,lat,lon\n1780000000,45,east\n", 'Line 2.*"east" is not a number'),
        ("lat,lon\n45,11\n", "no time column"),
        ("a,b\n1,2\n", "latitude and a longitude"),
    ],
)
def test_an_unclear_csv_names_the_cause(tmp_path, text, cause):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        import_track(tmp_path / "log.csv")


def test_the_json_of_gopro_telemetry(tmp_path):
    samples = [
        {"value": [northward(t), LON, 50, 10, 10], "cts": t * 1000, "sticky": {"fix": 3}}
        for t in range(5)
    ]
    samples[0]["sticky"]["fix"] = 0
    (tmp_path / "t.json").write_text(json.dumps({"1": {"streams": {"GPS5": {"samples": samples}}}}))
    track = import_track(write_video(tmp_path / "v.mp4", start_s=None), tmp_path / "t.json")
    assert len(track) == 4
    assert_in_step(track)


def test_what_is_exported_reads_back(tmp_path):
    track = import_track(write_gopro(tmp_path / "=GX010001.MP4"))
    for name, write in (("t.gpx", export_gpx), ("t.csv", write_csv)):
        write(track, tmp_path / name)
        again = import_track(tmp_path / name)
        assert again.lon_lat == pytest.approx(track.lon_lat, abs=1e-8)
        assert again["utc"] == pytest.approx(track["utc"], abs=1e-3, rel=0)
    frames = sample_frames(track)
    write_jpegs(frames, tmp_path / "photos")
    photos = import_track(tmp_path / "photos")
    assert photos.lon_lat == pytest.approx(frames.lon_lat, abs=1e-7)
    assert len(sample_frames(photos)) == len(frames)  # several share a second; none is dropped


def test_oversized_and_over_nested_files_are_refused(tmp_path):
    with (tmp_path / "huge.gpx").open("wb") as file:
        file.truncate(2**30)
    (tmp_path / "deep.json").write_text("[" * 100_000)
    (tmp_path / "bomb.gpx").write_text('<!DOCTYPE g [<!ENTITY a "aaaa">]><gpx>&a;</gpx>')
    for name, cause in (
        ("huge.gpx", "limit of"),
        ("deep.json", "not valid JSON"),
        ("bomb.gpx", "entities"),
    ):
        with pytest.raises(UserError, match=cause):
            import_track(tmp_path / name)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.integers(0, 400), st.binary(max_size=12))
def test_our_parsers_survive_any_bytes(at, noise):
    for read, data, most in (
        (gpmf.read_dump, gopro_payload(np.arange(10) / 10, ("GPS5", "GPS9")), 40),
        (read_nmea, nmea(range(6), camera_clock=True), 7),
    ):
        assert len(read(data[:at] + noise + data[at + len(noise) :])) <= most


def survives_damage(original, folder, rounds):
    rng, data, outcomes = np.random.default_rng(0), np.fromfile(original, np.uint8), 0
    for number in range(rounds):
        damaged = data[: rng.integers(len(data))] if number % 3 == 0 else data.copy()
        if number % 3:
            spots = rng.integers(len(data), size=rng.choice([1, 5, 50]))
            damaged[spots] = (
                rng.integers(256, size=len(spots)) if number % 3 == 1 else rng.integers(48, 58)
            )
        damaged.tofile(copy := folder / f"{number}{original.suffix}")
        with suppress(UserError):  # anything else fails the test
            frames = sample_frames(import_track(copy))
            assert np.isfinite(frames.lon_lat).all()
            outcomes += 1
        copy.unlink()
    return outcomes


def test_damaged_files_give_a_result_or_a_message(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (tmp_path / "n.nmea").write_bytes(nmea(range(30)))
    originals = [
        write_gopro(tmp_path / "g.mp4"),
        add_camm(write_video(tmp_path / "c.mp4"), range(5)),
        add_blackvue(write_video(tmp_path / "b.mp4"), range(5)),
        write_gpx(tmp_path / "x.gpx", range(30)),
        write_rows(tmp_path / "r.csv", [(t, northward(t), LON) for t in range(30)]),
        tmp_path / "n.nmea",
    ]
    assert all(survives_damage(original, tmp_path, 30) for original in originals)


def test_damaged_real_files_give_a_result_or_a_message(real_data, tmp_path):
    folder = real_data / "surveys" / "telemetry"
    names = ("gopro/hero13.bin", "loggers/garmin-edge-800.fit", "exports/GH010085.json")
    assert sum(survives_damage(folder / name, tmp_path, 6) for name in names)


def test_real_files_give_the_expected_fixes(real_data):
    folder = real_data / "surveys" / "telemetry"
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        needs_exiftool = name.endswith(".TS") and not find_exiftool()
        if name.startswith("dji") or "fixes" not in expected or needs_exiftool:
            continue
        by_lock = expected.get("fixes_by_lock")
        locked = expected["fixes"] - (by_lock or {}).get("0", 0)
        if not locked:
            with pytest.raises(UserError, match="no lock"):
                import_track(folder / name)
            continue
        track = import_track(folder / name)
        # GPSBabel merges some NMEA sentences; we keep each one that has a time of its own.
        assert locked - 1 <= len(track) <= expected.get("valid_rmc_sentences", locked), name
        assert len(track) == locked or "valid_rmc_sentences" in expected, name
        for row, end in ((0, expected["first"]), (-1, expected["last"])):
            slack = (
                1e-6
                if locked == expected["fixes"] and "valid_rmc_sentences" not in expected
                else 2e-4
            )
            assert track.lon_lat[row] == pytest.approx([end["lon"], end["lat"]], abs=slack), name
        first_s = datetime.fromisoformat(expected["first"]["time"]).timestamp()
        assert abs(track["utc"][0] - first_s) <= 1.01, name
