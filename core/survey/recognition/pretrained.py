"""Large public models, downloaded on first need at a fixed revision."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...base.video.photos import resize
from ...common.errors import UserError
from ...common.locations import cache_folder
from ...common.progress import Progress
from .yolo import Sighting


@dataclass(frozen=True)
class Published:
    name: str
    revision: str
    size_mb: int

    def folder(self, progress: Progress) -> str:
        """Once the files are here, the network is not touched again."""
        folder = cache_folder() / "pretrained" / f"{self.name.replace('/', '--')}-{self.revision}"
        if not (folder / "complete").exists():
            from huggingface_hub import snapshot_download

            progress.warn(f"Downloading {self.name}, once: about {self.size_mb} MB, to {folder}.")
            try:
                snapshot_download(
                    self.name,
                    revision=self.revision,
                    local_dir=folder,
                    allow_patterns=["*.json", "*.safetensors"],
                )
            except Exception as error:  # the hub passes on its HTTP library's errors as they are
                raise UserError(
                    f"{self.name} could not be downloaded from huggingface.co. Check the internet "
                    "connection and the proxy in QGIS's network settings, then run again."
                ) from error
            (folder / "complete").touch()
        return str(folder)


_DETR_REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"  # pragma: allowlist secret
_SIGLIP_REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"  # pragma: allowlist secret
DETR = Published("facebook/detr-resnet-50", _DETR_REVISION, 170)
SIGLIP = Published("google/siglip2-base-patch16-224", _SIGLIP_REVISION, 1500)


def transformers() -> Any:
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    try:
        import transformers
    except ImportError as error:
        raise UserError(
            'This needs the training tools. In the plugin\'s folder, run: pip install ".[train]"'
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def fastest_precision() -> Any:
    import torch

    from ...base.pytorch.torch_setup import has_bf16

    return torch.autocast("cpu", torch.bfloat16, has_bf16())


class EverydayObjects:
    """Finds the COCO classes, among them "traffic light" and "parking meter"."""

    def __init__(self, progress: Progress, longest_px: int = 1024) -> None:
        library, folder = transformers(), DETR.folder(progress)
        self._model = library.DetrForObjectDetection.from_pretrained(folder).eval()  # nosec B615
        self._longest_px = longest_px

    def find_in_frame(self, picture: np.ndarray, threshold: float) -> list[Sighting]:
        import torch

        small = resize(picture, min(2, self._longest_px / max(picture.shape[:2])))
        values = (small[..., ::-1] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        batch = torch.from_numpy(values[None]).float().permute(0, 3, 1, 2)
        with torch.inference_mode():
            with fastest_precision():
                queries = self._model.model(batch).last_hidden_state[0].float()
            # In bf16, the boxes would be several pixels off.
            centres, sizes = np.split(self._model.bbox_predictor(queries).sigmoid().numpy(), 2, 1)
            chances = self._model.class_labels_classifier(queries).softmax(1)[:, :-1].numpy()
        boxes = np.c_[centres - sizes / 2, centres + sizes / 2] * np.tile(picture.shape[1::-1], 2)
        names = self._model.config.id2label
        return [
            Sighting(names[int(row.argmax())], float(row.max()), box)
            for row, box in zip(chances, boxes, strict=True)
            if row.max() >= threshold
        ]
