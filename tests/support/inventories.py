"""Inventories built from simulated detections, for tests that need no footage."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from road_asset_mapper.core.common.inventory.connection import connected
from road_asset_mapper.core.common.inventory.file import FRAME, Picture
from road_asset_mapper.core.common.inventory.opening import reading
from road_asset_mapper.core.survey.camera.mount import Mount
from road_asset_mapper.core.survey.locating.georeference import georeference
from road_asset_mapper.core.survey.locating.rig import Correction
from road_asset_mapper.core.survey.storing.cameras import camera_record
from road_asset_mapper.core.survey.storing.write import write_inventory
from road_asset_mapper.core.training.rendering.drive import Drive, front_camera
from road_asset_mapper.core.training.rendering.world import Panel, build_world
from road_asset_mapper.core.training.synthesis.sign_faces import draw_face
from road_asset_mapper.scripts.simulation.sightings import simulate_survey

CAMERA = front_camera(1920)
ROAD = build_world(2, 400, empty=True)
# What stands along it, in two years.
KEPT = [(40, 2, "stop"), (70, 2, "danger"), (70, 2.8, "prohibition"), (100, 2, "no_entry")]
BEFORE = [*KEPT, (130, 2, "mandatory"), (160, 2, "parking"), (350, 2, "priority")]
AFTER = [*KEPT, (40, 2.8, "other"), (130, 2, "no_parking"), (200, 2, "give_way")]


def survey(path, seed, length_m, signs, crs="EPSG:32632", cep_m=1, east_deg=0.0):
    """`signs` holds the distance along the road, the height and the class of each.

    The same seed is the same footage. `east_deg` moves it, as another district or a wrong clock.
    """
    rng = np.random.default_rng(0)
    panels = [
        Panel(
            draw_face(rng, name), np.r_[ROAD.place(at_m, 3), up_m], 0.7, ROAD.heading_at(at_m) + 180
        )
        for at_m, up_m, name in signs
    ]
    world = replace(ROAD, panels=panels, length_m=length_m)
    drive = Drive(world, seed, start_utc_s=1.78e9 + seed * 1e6)
    frames, detections = simulate_survey([drive], CAMERA, cep_m=cep_m)
    frames["drive"][:] = 1
    frames["geometry"][:] = shapely.points(frames.lon_lat + (east_deg, 0))
    assets = georeference(frames, detections, {"": {"hfov_deg": 90}})
    cameras = {"1": camera_record(*assets.cameras.get(1, (CAMERA, Correction())), Mount(), cep_m)}
    settings = {"surveys": [str(path)], "cameras": cameras, "messages": []}
    pictures = [
        Picture(int(asset_id), int(det_id), FRAME, "", b"frame %d" % seed)
        for asset_id, det_id in zip(assets.signs["asset_id"], assets.signs["det_id"], strict=True)
    ]
    write_inventory(path, drive.track(), frames, assets, pictures, crs, settings)
    return path


def rows(path, table, key=None, value=None):
    """All of a table's rows, or those with a value in one field."""
    with reading(Path(path)) as inventory:
        return inventory.rows(table, **({} if value is None else {key: value}))


def sign(path, name):
    (found,) = rows(path, "signs", "class", name)
    return found


def setting(path, key):
    with reading(Path(path)) as inventory:
        return inventory.setting(key)


def pictures(path, asset_id):
    with reading(Path(path)) as inventory:
        return inventory.pictures(int(asset_id))


def execute(path, *statements):
    """As another program would. Returns the last statement's rows."""
    with connected(Path(path)) as database:
        return [database.execute(statement).fetchall() for statement in statements][-1]
