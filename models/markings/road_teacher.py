"""Outlines the visible road in training pictures with SAM 2, and writes `labels/road.csv`.

Usage: dev.py python -m road_asset_mapper.models.markings.road_teacher PICTURES
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch

from ...core.base.video.photos import pictures_in, read_photo
from ...core.common.classes import LINE
from ...core.survey.recognition.pretrained import Published, fastest_precision, transformers
from ...core.survey.recognition.surfaces import ROAD
from ...core.training.synthesis.labels import Label, Photo
from ..fitting import LOG
from .ceymo import ceymo_photos, is_held_out, place_of
from .pictures import write_labels

_REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"  # pragma: allowlist secret
_SAM = Published("facebook/sam2.1-hiera-tiny", _REVISION, 160)
_SIDE_PX = 512  # half its usual side, which is enough for a road and four times as fast
_SKY_SHARE = 0.4  # of the height; none of these cameras has road there
_GERMAN_ROAD_SHARES = np.array([[0.42, 0.9], [0.58, 0.9], [0.5, 0.8]])
_CEYMO_ROAD_PX = np.array([[500, 12], [630, 12]])  # down from the far end of the markings
_LEAST_COVERED_SHARE = 0.7  # of the places that are known to be road
_SURE = 0.7


class RoadTeacher:
    def __init__(self) -> None:
        library, folder = transformers(), _SAM.folder(LOG)
        settings = library.Sam2Config.from_pretrained(folder)  # nosec B615
        settings.prompt_encoder_config.image_size = _SIDE_PX
        settings.vision_config.backbone_feature_sizes = [[_SIDE_PX // s] * 2 for s in (4, 8, 16)]
        self._model = library.Sam2Model.from_pretrained(folder, config=settings).eval()  # nosec B615

    def __call__(self, photo: Photo, on_road_px: np.ndarray) -> np.ndarray | None:
        """The outline in pixels, unless the answer is doubtful."""
        picture = read_photo(photo.path)
        top_px = int(len(picture) * _SKY_SHARE)
        size_px = np.array([picture.shape[1], len(picture) - top_px])
        prompts_px = (on_road_px - (0, top_px)) / size_px * _SIDE_PX
        masks, sureness = self._masks(picture[top_px:], prompts_px)
        columns, rows = np.clip(prompts_px, 0, _SIDE_PX - 1).astype(int).T
        covered = masks[:, rows, columns].mean(axis=1) >= _LEAST_COVERED_SHARE
        believable = covered & (sureness > _SURE) & ~masks[:, :8].any(axis=(1, 2))
        if not believable.any():
            return None
        mask = max(masks[believable], key=np.sum).astype(np.uint8)
        for label in photo.labels:  # it tends to leave the paint out
            points = (label.points - (0, top_px)) / size_px * _SIDE_PX
            cv2.fillPoly(mask, [points.astype(np.int32)], 1)
        mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8))
        rings = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        ring = cv2.approxPolyDP(max(rings, key=cv2.contourArea), 3, True)[:, 0]
        return ring / _SIDE_PX * size_px + (0, top_px)

    def _masks(self, picture: np.ndarray, prompts_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        square = cv2.resize(picture, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA)
        values = (square[..., ::-1] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        with torch.inference_mode(), fastest_precision():
            answer = self._model(
                pixel_values=torch.tensor(values[None]).float().permute(0, 3, 1, 2),
                input_points=torch.tensor(prompts_px[None, None]).float(),
                input_labels=torch.ones(1, 1, len(prompts_px), dtype=torch.int32),
            )
        logits = torch.nn.functional.interpolate(
            answer.pred_masks[0].float(), _SIDE_PX, mode="bilinear"
        )
        return logits[0].numpy() > 0, answer.iou_scores.float().numpy().ravel()


def _prompted(pictures: Path) -> Iterator[tuple[Photo, np.ndarray]]:
    """One picture of each place, with points that are probably on its road."""
    places = {place_of(photo): photo for photo in ceymo_photos(pictures) if not is_held_out(photo)}
    for photo in list(places.values())[::3]:
        boxes = np.array([label.box for label in photo.labels if label.asset_class != LINE])
        if len(boxes):
            far_end_px = np.median(boxes[:, 1])
            yield photo, _CEYMO_ROAD_PX + (0, far_end_px)
    for path in pictures_in(pictures / "gtsdb")[::5]:
        yield Photo(path), _GERMAN_ROAD_SHARES * read_photo(path).shape[1::-1]


def main(pictures: Path) -> None:
    teacher, labelled = RoadTeacher(), []
    for photo, on_road_px in _prompted(pictures):
        if (outline := teacher(photo, on_road_px)) is not None:
            labelled.append(Photo(photo.path, (Label(ROAD, outline),)))
    write_labels("road", labelled)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
