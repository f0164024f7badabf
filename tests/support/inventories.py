"""Inventories built from simulated detections, for tests that need no footage."""

from dataclasses import replace

import numpy as np
from road_asset_mapper.core.inventory import store
from road_asset_mapper.core.inventory.cameras import camera_record
from road_asset_mapper.core.inventory.editing import allow_edits, find_rows
from road_asset_mapper.core.inventory.write import write_inventory
from road_asset_mapper.core.locating.georeference import georeference
from road_asset_mapper.core.locating.rig import Correction
from road_asset_mapper.core.rendering.drive import Drive, front_camera
from road_asset_mapper.core.rendering.sightings import simulate_survey
from road_asset_mapper.core.rendering.world import Panel, build_world
from road_asset_mapper.core.synthesis.sign_faces import draw_face

CAMERA = front_camera(1920)
ROAD = build_world(2, 400, empty=True)


def survey(path, seed, length_m, signs, crs="EPSG:32632", cep_m=1):
    """`signs` holds the distance along the road, the height and the class of each."""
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
    assets = georeference(frames, detections, {"": {"hfov_deg": 90}})
    cameras = {"1": camera_record(*assets.cameras.get(1, (CAMERA, Correction())), {}, cep_m)}
    settings = {"surveys": [str(path)], "cameras": cameras, "messages": []}
    pictures = [
        store.Picture(int(asset_id), int(det_id), store.FRAME, "", b"frame %d" % seed)
        for asset_id, det_id in zip(assets.signs["asset_id"], assets.signs["det_id"], strict=True)
    ]
    write_inventory(path, drive.track(), frames, assets, pictures, crs, settings)
    return path


def rows(path, table, key=None, value=None):
    """All of a table's rows, or those with a value in one field."""
    with store.connect(path) as database:
        if value is not None:
            return find_rows(database, table, key, value)
        fids = database.execute(f"SELECT fid FROM {table}").fetchall()
        return [find_rows(database, table, "fid", fid)[0] for (fid,) in fids]


def execute(path, *statements):
    with store.connect(path, writing=True) as database:
        allow_edits(database)
        for statement in statements:
            database.execute(statement)
