"""Finds signs that look like a user's examples or fit a description, with no training."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from ...common.progress import Progress
from ..recognition.pretrained import SIGLIP, fastest_precision, transformers

_SIDE_PX, _BATCH = 224, 8
_EDGE_PX, _CELL_PX, _DIRECTIONS = 40, 5, 12
_EDGE_VALUES = (_EDGE_PX // _CELL_PX) ** 2 * _DIRECTIONS
_SHRINKAGE, _SURE = 7.0, 0.8
LEAST_LIKENESS, LEAST_FIT = 0.45, 0.5


class Embedder:
    """Pictures and sentences as unit vectors, near each other where they mean the same."""

    def __init__(self, progress: Progress) -> None:
        self._library, self._folder = transformers(), SIGLIP.folder(progress)
        self._model = self._library.AutoModel.from_pretrained(self._folder).eval()  # nosec B615

    def pictures(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """What each picture means, followed by its edges. Meaning alone confuses 60 with 80."""
        import torch

        vectors = []
        for start in range(0, len(crops), _BATCH):
            size, part = (_SIDE_PX, _SIDE_PX), crops[start : start + _BATCH]
            batch = np.array([cv2.resize(c, size, interpolation=cv2.INTER_CUBIC) for c in part])
            values = torch.from_numpy(batch).flip(3).permute(0, 3, 1, 2) / 127.5 - 1
            with torch.inference_mode(), fastest_precision():
                vectors.append(self._model.vision_model(values).pooler_output.float().numpy())
        return np.c_[_unit(np.concatenate(vectors)), [_edges(crop) for crop in crops]]

    def sentences(self, texts: Sequence[str]) -> np.ndarray:
        import torch

        tokenizer = self._library.AutoTokenizer.from_pretrained(self._folder)  # nosec B615
        prompts = [f"a photo of a traffic sign: {text.lower()}." for text in texts]
        tokens = tokenizer(prompts, padding="max_length", truncation=True, max_length=64)
        with torch.inference_mode():
            output = self._model.text_model(torch.tensor(tokens["input_ids"]))
        return _unit(output.pooler_output.numpy())


def _edges(crop: np.ndarray) -> np.ndarray:
    """How strong each direction of edge is, on a coarse grid over the middle of the crop."""
    top, left = (int(side * 0.18) for side in crop.shape[:2])
    grey = cv2.cvtColor(crop[top : -top or None, left : -left or None], cv2.COLOR_BGR2GRAY)
    small = cv2.resize(grey, (_EDGE_PX, _EDGE_PX), interpolation=cv2.INTER_AREA).astype("f4")
    down, across = (slope[..., None] for slope in np.gradient(cv2.GaussianBlur(small, (0, 0), 0.7)))
    angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
    along = np.maximum(across * np.cos(angles) + down * np.sin(angles), 0)
    strength = cv2.GaussianBlur(along**3 / (across**2 + down**2 + 1e-6), (0, 0), _CELL_PX / 2.2)
    return _unit(np.sqrt(strength[_CELL_PX // 2 :: _CELL_PX, _CELL_PX // 2 :: _CELL_PX]).ravel())


def likeness(signs: np.ndarray, examples: Mapping[str, np.ndarray]) -> np.ndarray:
    """For each sign and type: about 1 for a sign like the examples, 0 for an ordinary one.

    Directions in which all signs vary, such as blur and light, are discounted first. Signs that
    surely match then count as examples too, since they show the type through this camera.
    """
    pool = np.concatenate([signs, *examples.values()])
    centre, spread = pool.mean(axis=0), np.cov(pool.T)
    # Meaning and edges get an equal say.
    halves = np.array_split(np.diag(spread) + 1e-12, 2)
    usual = np.concatenate([np.full(len(half), half.mean()) for half in halves])
    values, axes = np.linalg.eigh(spread + np.diag(usual * _SHRINKAGE))

    def whitened(vectors: np.ndarray) -> np.ndarray:
        return _unit((vectors - centre) @ axes / np.sqrt(values))

    def scores(own: np.ndarray) -> np.ndarray:
        # What an example scores against the other examples is what a new one can be expected to.
        typical = (
            np.mean(np.sum(own * _unit(own.sum(axis=0) - own), axis=1)) if len(own) > 1 else 0.4
        )
        return searched @ _unit(own.sum(axis=0)) / max(typical, 0.1)

    searched = whitened(signs)
    groups = map(whitened, examples.values())
    return np.stack([scores(np.r_[own, searched[scores(own) > _SURE]]) for own in groups], -1)


def fit_to_description(signs: np.ndarray, described: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """The chance that the description fits each sign better than the names of other types do."""
    logits = 100 * signs[:, :-_EDGE_VALUES] @ np.r_[described, rivals].T
    chances = np.exp(logits - logits.max(axis=1, keepdims=True))
    return chances[:, :1] / chances.sum(axis=1, keepdims=True)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
