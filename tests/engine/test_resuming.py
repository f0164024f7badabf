"""Runs that are broken off, repeated or spread over a cluster."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest
from inventories import rows
from road_asset_mapper.core.common.locations import SIGN_MODEL
from road_asset_mapper.core.jobs.cli import main
from road_asset_mapper.core.survey.recognition import detect
from road_asset_mapper.core.training.rendering.drive import Drive, Encoding, front_camera
from road_asset_mapper.core.training.rendering.world import build_world

COMMAND = "import sys; from road_asset_mapper.core.jobs.cli import main; sys.exit(main())"


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    for number, length_m in ((1, 100), (2, 45)):
        drive = Drive(
            build_world(number, length_m), number, (11 + number, 44), 1.78e9 + number * 1e4
        )
        drive.film(folder / f"{number}.mp4", front_camera(960), Encoding(fps=6))
        drive.write_log(folder / f"{number}.gpx")
    return folder


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.setenv("ROAD_ASSET_MAPPER_WORK", str(tmp_path / "work"))
    return tmp_path / "work"


@pytest.fixture
def looked_at(monkeypatch):
    sources, real = [], detect.pictures_of

    def pictures_of(frames, progress):
        sources.extend(os.path.basename(source) for source in frames["source"])  # noqa: PTH119
        return real(frames, progress)

    monkeypatch.setattr(detect, "pictures_of", pictures_of)
    return sources


def mapped(footage, output, *further):
    assert main(["map", str(footage), "--camera", "hfov_deg=90", "-o", str(output), *further]) == 0
    return {table: rows(output, table) for table in ("signs", "markings", "detections", "pictures")}


@pytest.fixture(scope="module")
def unbroken(card, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROAD_ASSET_MAPPER_WORK", str(folder))
        result = mapped(card / "1.mp4", folder / "whole.gpkg")
    assert result["signs"]
    return result


def results_in(work):
    with suppress(sqlite3.Error), closing(sqlite3.connect(work / "results.sqlite")) as database:
        return database.execute("SELECT count(*) FROM made").fetchone()[0]
    return 0


def test_a_killed_run_goes_on_and_gives_the_same_inventory(
    card, unbroken, work, tmp_path, looked_at
):
    (output := tmp_path / "out.gpkg").write_bytes(b"earlier")
    arguments = ["map", card / "1.mp4", "--camera", "hfov_deg=90", "-o", output]
    child = subprocess.Popen([sys.executable, "-c", COMMAND, *arguments])
    while results_in(work) < 8 and child.poll() is None:
        time.sleep(0.02)
    child.kill()
    child.wait()
    assert output.read_bytes() == b"earlier"
    assert mapped(card / "1.mp4", output) == unbroken
    assert len(looked_at) <= len(rows(output, "frames")) - 7


def test_a_full_disk_is_explained_and_the_run_goes_on(card, unbroken, tmp_path, capsys):
    connect = sqlite3.connect

    def on_a_small_disk(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 30")
        return database

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", on_a_small_disk)
        arguments = ["map", str(card / "1.mp4"), "--camera", "hfov_deg=90"]
        assert main([*arguments, "-o", str(tmp_path / "out.gpkg")]) == 1
    assert "The disk is full" in capsys.readouterr().err
    assert mapped(card / "1.mp4", tmp_path / "out.gpkg") == unbroken


def test_only_what_is_new_or_changed_is_looked_at_again(card, tmp_path, looked_at):
    def look(*further):
        looked_at.clear()
        mapped(folder, tmp_path / "out.gpkg", *further)
        return set(looked_at)

    (folder := tmp_path / "card").mkdir()
    for name in ("2.mp4", "2.gpx"):
        shutil.copy(card / name, folder)
    assert (look(), look()) == ({"2.mp4"}, set())
    assert look("--camera", "hfov_deg=80") == {"2.mp4"}
    model = shutil.copy(SIGN_MODEL, tmp_path / "own.onnx")
    assert look("--sign-model", str(model)) == set()
    model.write_bytes(model.read_bytes().replace(b"traffic_light", b"traffic_lamps"))
    assert look("--sign-model", str(model)) == {"2.mp4"}
    for name in ("1.mp4", "1.gpx"):
        shutil.copy(card / name, folder)
    assert look() == {"1.mp4"}
    os.utime(folder / "2.mp4")
    assert look() == {"2.mp4"}


@pytest.mark.not_under_wine("Dask waits for ever for the coarse ticks of Windows' own clock")
def test_a_cluster_gives_the_same_inventory(card, unbroken, tmp_path, looked_at):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        address = cluster.scheduler_address
        assert mapped(card / "1.mp4", tmp_path / "out.gpkg", "--scheduler", address) == unbroken
    assert not looked_at  # so the workers' processes did it
