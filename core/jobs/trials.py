"""Small real jobs, by which set-up proves that the engine works on this computer."""

from __future__ import annotations

from ..common.errors import UserError
from ..common.progress import Progress
from . import mapping
from .parameters.mapping import InFolder
from .parameters.reading import job

_SEED, _LENGTH_M = 2, 45  # a drive with a few signs
_WIDTH_PX, _FPS = 960, 4


@job
def map_a_short_drive(given: InFolder, progress: Progress) -> None:
    """Takes video, the GPS reader, the models and the inventory file through their libraries."""
    from ..training.rendering.drive import Drive, Encoding, front_camera
    from ..training.rendering.world import build_world

    folder = given.folder
    drive = Drive(build_world(_SEED, _LENGTH_M))
    camera, encoding = front_camera(_WIDTH_PX), Encoding(fps=_FPS)
    inputs = {
        "FRONT": drive.film(folder / "trial.mp4", camera, encoding, progress.part(0, 0.3)),
        "GPS": drive.write_log(folder / "trial.gpx"),
        "FRONT_CAMERA": "hfov_deg=90",
        "OUTPUT": folder / "trial.gpkg",
    }
    if not mapping.survey(inputs, progress.part(0.3, 1))["SIGN_COUNT"]:
        raise UserError("No sign was found in a drawn drive that has some.")


@job
def take_a_training_step(given: InFolder, progress: Progress) -> None:
    import onnx  # noqa: F401
    import torch
    import torchvision

    torch.nn.Conv2d(3, 4, 3)(torch.ones(1, 3, 8, 8)).sum().backward()
    torchvision.ops.nms(torch.tensor([[0.0, 0, 1, 1]]), torch.ones(1), 0.5)
