"""Decodes the outputs of Ultralytics detection and segmentation models."""

from __future__ import annotations

import ast
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ...base.video.photos import resize
from ...common.classes import CLASSES, class_for
from ...common.errors import UserError
from ...common.locations import cache_folder
from .boxes import ious, keep_best
from .runtime import Network
from .surfaces import METADATA_KEY, Surfaces

# What a model expects to be shown, from the `view` entry of its metadata.
WHOLE_FRAME = "frame"  # a perspective picture shrunk to the training size; the default
FULL_RESOLUTION = "full_resolution"
TOP_DOWN = "top_down"
_MOST_CANDIDATES = 1000
_PAD_PX = 32


@dataclass(frozen=True)
class LinePaint:
    pattern: str  # empty if the view shows too little to tell
    colour: str  # empty in a grey picture
    screening: float


@dataclass
class Sighting:
    """One thing found in one picture, in that picture's pixels."""

    asset_class: str
    score: float
    box: np.ndarray
    outline: np.ndarray | None = None
    sign_type: str = ""
    type_score: float = np.nan
    class_share: float = 1.0  # the chance of its class, if it is a sign at all
    paint: LinePaint | None = None  # of a line


class YoloModel:
    def __init__(self, path: Path, kind: str | None) -> None:
        """Without a kind, the model's classes keep their own names."""
        self.network = Network(_as_onnx(path))
        metadata = self.network.metadata
        self.task = metadata.get("task")
        if self.task not in ("detect", "segment") or "names" not in metadata:
            found = f"a {self.task} model" if self.task else "not an Ultralytics model"
            raise UserError(f"{path} is {found}. Choose a detection or segmentation model.")
        self.names: list[str] = [str(n) for n in ast.literal_eval(metadata["names"]).values()]
        self.view = metadata.get("view", WHOLE_FRAME)
        self.size_px = max(ast.literal_eval(metadata.get("imgsz", "[640]")))
        family = metadata.get("head") or metadata.get("description", "")
        self._transformer = "RTDETR" in family.upper().replace("-", "")
        self.classes = self._classes_for(kind, path) if kind else list(self.names)

    def _classes_for(self, kind: str, path: Path) -> list[str]:
        metadata = self.network.metadata
        made_for = metadata.get("kind") or _kind_by_names(self.names) or kind
        if made_for != kind:
            raise UserError(
                f"{path} is a {made_for} model, but was chosen as the {kind} model. "
                f"Choose it as the {made_for} model instead."
            )
        # A name that is none of ours is the user's own class, and is kept as it is.
        mapped = json.loads(metadata.get("classes", "{}"))
        classes = [mapped.get(name) or class_for(name, kind) or name for name in self.names]
        if "person" in self.names and "car" in self.names:  # a general model: only its signs count
            return [name if name in CLASSES[kind] else "" for name in classes]
        return classes

    def find_in_frame(self, picture: np.ndarray, threshold: float) -> list[Sighting]:
        """Shrink the picture to the size that the model was trained at."""
        height, width = self.network.fixed_size or (self.size_px, self.size_px)
        if self._transformer:  # trained on stretched pictures
            small = cv2.resize(picture, (width, height))
        else:
            small = resize(picture, min(height / picture.shape[0], width / picture.shape[1]))
        scale = np.divide(picture.shape[1::-1], small.shape[1::-1])
        sightings = self.find(small, threshold)
        for sighting in sightings:
            sighting.box = sighting.box * np.tile(scale, 2)
            if sighting.outline is not None:
                sighting.outline = sighting.outline * scale
        return sightings

    def find(self, picture: np.ndarray, threshold: float) -> list[Sighting]:
        """Look at the picture at its own size."""
        return self.segment(picture, threshold)[0]

    def segment(
        self, picture: np.ndarray, threshold: float
    ) -> tuple[list[Sighting], Surfaces | None]:
        """The same, with the surfaces where the model has learnt them."""
        height, width = picture.shape[:2]
        padded = self.network.fixed_size or tuple(
            -(-n // _PAD_PX) * _PAD_PX for n in (height, width)
        )
        picture = cv2.copyMakeBorder(
            picture,
            0,
            padded[0] - height,
            0,
            padded[1] - width,
            cv2.BORDER_CONSTANT,
            value=[114] * 3,
        )
        rows, *prototypes = (output[0] for output in self.network(picture[None]))
        mask_count = len(prototypes[0]) if prototypes else 0
        boxes, scores, indices, mixes = self._candidates(rows, mask_count, padded, threshold)
        boxes = np.clip(boxes, 0, [width, height, width, height])
        sightings = []
        for i in keep_best(scores, ious(boxes, boxes) > 0.5):
            outline = _outline(prototypes[0], mixes[i], boxes[i], padded) if prototypes else None
            name = self.classes[indices[i]]
            if name and min(boxes[i, 2:] - boxes[i, :2]) >= 2:
                sightings.append(Sighting(name, float(scores[i]), boxes[i].astype(float), outline))
        weights_text = self.network.metadata.get(METADATA_KEY)
        return sightings, Surfaces.of(prototypes[0], weights_text) if weights_text else None

    def _candidates(
        self, rows: np.ndarray, mask_count: int, size: tuple[int, ...], threshold: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        count = len(self.names)
        # Some heads give a finished list: box, score and class. The others give every anchor.
        listed = rows.shape[1] == 6 + mask_count and len(rows) != 4 + count + mask_count
        if not listed and not self._transformer:
            rows = rows.T
        scores = rows[:, 4] if listed else rows[:, 4 : 4 + count].max(axis=1)
        best = np.flatnonzero(scores >= threshold)
        best = best[np.argsort(-scores[best])[:_MOST_CANDIDATES]]
        rows, boxes = rows[best], rows[best, :4]
        if self._transformer or not listed:
            boxes = np.c_[boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2]
        if self._transformer:
            boxes = boxes * np.tile(size[::-1], 2)
        indices = rows[:, 5].astype(int) if listed else rows[:, 4 : 4 + count].argmax(axis=1)
        return boxes, scores[best], indices, rows[:, rows.shape[1] - mask_count :]


def _outline(
    prototypes: np.ndarray, mix: np.ndarray, box: np.ndarray, size: tuple[int, ...]
) -> np.ndarray | None:
    logits = cv2.resize(np.tensordot(mix, prototypes, 1), size[::-1])
    x0, y0, x1, y1 = box.round().astype(int)
    mask = (logits[y0:y1, x0:x1] > 0).astype(np.uint8)
    if not mask.any():
        return None
    # Contours run through pixel centres, so trace at twice the size to stay near the true edge.
    mask = cv2.resize(mask, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    largest = max(cv2.contourArea(contour) for contour in contours)
    parts = [contour for contour in contours if cv2.contourArea(contour) >= largest / 10]
    contour = parts[0] if len(parts) == 1 else cv2.convexHull(np.concatenate(parts))
    points = cv2.approxPolyDP(contour, 1.4, True)[:, 0]
    return (points + 0.5) / 2 + (x0, y0) if len(points) >= 3 else None


def _kind_by_names(names: list[str]) -> str | None:
    only = [
        kind
        for kind, other in (("sign", "marking"), ("marking", "sign"))
        if any(class_for(name, kind) and not class_for(name, other) for name in names)
    ]
    return only[0] if len(only) == 1 else None


def _as_onnx(path: Path) -> Path:
    """A .pt file is converted once and remembered by its content."""
    if path.suffix.lower() != ".pt" or not path.is_file():
        return path
    converted = cache_folder() / "models" / f"{hashlib.sha256(path.read_bytes()).hexdigest()}.onnx"
    if not converted.exists():
        from ...base.pytorch.onnx_files import export_weights
        from ...common.files import replacing

        with replacing(converted) as draft:
            export_weights(path, draft, {}, halve=False)
    return converted
