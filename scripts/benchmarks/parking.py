"""Parking evidence from several views, and kerb colour.

Usage: dev.py python scripts/benchmarks/parking.py ../shared/data/signs [real] [rendered] [kerbs]
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely
from road_asset_mapper.core.base.roads import Roads
from road_asset_mapper.core.base.video.photos import pictures_in, read_photo
from road_asset_mapper.core.common.classes import KERB_PAINTS, SIGN
from road_asset_mapper.core.products.parking import findings
from road_asset_mapper.core.products.parking.cues import PARKING_CLASSES, kerbs_in, parking_signs
from road_asset_mapper.core.products.parking.evidence import Rule, pool
from road_asset_mapper.core.products.parking.kerbs import UNKNOWN, find_kerbs
from road_asset_mapper.core.survey.camera.lens import Lens
from road_asset_mapper.core.survey.camera.mount import Camera, Mount
from road_asset_mapper.core.survey.locating.poses import Poses
from road_asset_mapper.core.survey.locating.rig import Correction
from road_asset_mapper.core.survey.recognition.recogniser import Models
from road_asset_mapper.core.survey.sampling import Spacing, sample_frames
from road_asset_mapper.core.survey.storing.cameras import camera_record
from road_asset_mapper.core.training.datasets import Dataset
from road_asset_mapper.core.training.rendering.drive import Drive, front_camera
from road_asset_mapper.core.training.rendering.painter import Painter
from road_asset_mapper.core.training.rendering.world import World, add_kerbs, build_world
from road_asset_mapper.core.training.synthesis.effects import degrade, relight
from road_asset_mapper.core.training.synthesis.sign_faces import draw_face

THRESHOLDS = (0.1, 0.15, 0.25, 0.4, 0.6)
CAMERA, SEGMENT_M, LENGTH_M = front_camera(1280), 25, 400


def sweep(title: str, scores: np.ndarray, regulated: np.ndarray) -> None:
    cells = []
    for threshold in THRESHOLDS:
        hits, found = ((scores >= threshold) & regulated).sum(), (scores >= threshold).sum()
        cells.append(f"{hits / regulated.sum():.2f} / {2 * hits / (found + regulated.sum()):.2f}")
    print(f"| {title} | {regulated.sum()} of {len(scores)} | {' | '.join(cells)} |", flush=True)


def real(data: Path) -> None:
    """A regulated segment has one to three pictures with a parking sign among its five."""
    finder, with_sign, without = Models().load().signs, list[float](), list[float]()
    for source in ("world_val", "sy32_fr", "gtsdb_de"):
        for photo in Dataset(data / source, SIGN).photos("val"):
            seen = parking_signs(finder(photo.read(), threshold=0.1))
            best = max((box["score"] for box in seen), default=0.0)
            (
                with_sign
                if any(s.asset_class in PARKING_CLASSES for s in photo.labels)
                else without
            ).append(best)
    rng, regulated = np.random.default_rng(0), np.arange(2000) % 2 == 0
    counts = np.where(regulated, rng.integers(1, 4, len(regulated)), 0)
    views = np.array(
        [rng.permutation([*rng.choice(with_sign, n), *rng.choice(without, 5 - n)]) for n in counts]
    )
    print(
        f"Segments drawn from {len(with_sign)} pictures with a parking sign and {len(without)} "
        "without."
    )
    sweep("Real, five views", views.max(axis=1), regulated)


def drive_through(world: World, with_signs: bool) -> tuple[Drive, findings.Drive, dict[int, dict]]:
    drive, painter, rng = Drive(world), Painter(world, CAMERA), np.random.default_rng(0)
    frames, seen = sample_frames(drive.track(), Spacing(5)), {}
    poses, recogniser = Poses.of(frames, frames["drive_s"], drive.plane), Models().load()
    for row, pose in enumerate(zip(*drive.pose_at(frames["video_s"]), strict=True)):
        picture = degrade(rng, relight(np.random.default_rng(row // 8 + 1), painter(*pose), 0.4))
        boxes = (
            parking_signs(recogniser.find_signs(picture, CAMERA, True, 0.1)) if with_signs else []
        )
        seen[row] = {
            "boxes": boxes,
            "kerbs": [] if with_signs else kerbs_in(picture, CAMERA, poses.curvature[row]),
        }
    record = camera_record(CAMERA, Correction(), Mount(), 0)
    return drive, findings.Drive(frames, poses, record, drive.plane), seen


def rendered(_: Path) -> None:
    """Five frames fall on each 25 m segment. The single view is the one before its start."""
    scores: dict[str, list[float]] = {"one view": [], "all views": []}
    regulated, rng = [], np.random.default_rng(0)
    for seed in range(810, 814):
        world, ends = build_world(seed, LENGTH_M), np.arange(0, LENGTH_M + 1, SEGMENT_M)
        for index in range(0, len(world.panels), 3):
            world.panels[index] = replace(
                world.panels[index], face=draw_face(rng, PARKING_CLASSES[index % 2])
            )
        drive, placer, seen = drive_through(world, True)
        lines = [
            drive.plane.line(world.place(np.arange(end, end + SEGMENT_M + 1))) for end in ends[:-1]
        ]
        segments = Roads(np.array(lines, object), [""] * len(lines), {})
        spots = np.array(
            [p.centre_m[:2] for p in world.panels if p.face.asset_class in PARKING_CLASSES]
        )
        place = segments.place(drive.plane.to_degrees(spots), np.full(len(spots), np.nan), 20)
        regulated += np.isin(
            np.arange(2 * len(lines)), 2 * place.roads + (place.right_m > 0)
        ).tolist()
        for title, step in (("one view", 5), ("all views", 1)):
            placed = placer.place({row: seen[row] for row in list(seen)[::step]})
            scores[title] += np.nan_to_num(
                pool(segments, placed.findings, drive.plane, Rule(), [])["score"]
            ).tolist()
    for title, own in scores.items():
        sweep(f"Rendered, {title}", np.array(own), np.array(regulated))


def kerbs(data: Path) -> None:
    """A rendered stretch takes the colour that is mapped along most of it."""
    outcomes: Counter[str] = Counter()
    for seed in range(820, 826):
        add_kerbs(
            np.random.default_rng(seed),
            world := build_world(seed, LENGTH_M, keep_left=seed % 3 == 0),
        )
        drive, placer, seen = drive_through(world, False)
        mapped = placer.place(seen).kerbs
        lines = [shapely.transform(kerb["geometry"], drive.plane.to_metres) for kerb in mapped]
        for kerb in (k for k in world.kerbs if k.from_m > 5 and k.to_m < LENGTH_M):
            band = shapely.LineString(
                world.place(np.arange(kerb.from_m, kerb.to_m), kerb.right_m)
            ).buffer(1)
            lengths: Counter[str] = Counter({UNKNOWN: 2})
            for line, found in zip(lines, mapped, strict=True):
                lengths[found["colour"]] += line.intersection(band).length
            said = max(lengths, key=lengths.__getitem__)
            outcomes[
                "right" if said == kerb.colour else UNKNOWN if said == UNKNOWN else "wrong"
            ] += 1
    print(f"Rendered stretches: {dict(outcomes)}.")
    # German kerbs are not painted. The benchmark gives no camera; this one fits its horizon.
    paths, colours = pictures_in(data / "gtsdb_de" / "images"), Counter[str]()
    camera = Camera(Lens.from_hfov(50, 1020, 600), 1.3, 2.8)
    for path in paths:
        colours.update(kerb.colour for kerb in find_kerbs(read_photo(path), camera))
    painted = sum(colours[colour] for colour in KERB_PAINTS)
    print(
        f"{len(paths)} real German frames, each alone: {dict(colours)}; {painted} called painted."
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, rendered, kerbs)}
    print(f"| Segments | Regulated | Recall / F1 at {' | '.join(map(str, THRESHOLDS))} |")
    for part_name in sys.argv[2:] or parts:
        parts[part_name](Path(sys.argv[1]))
