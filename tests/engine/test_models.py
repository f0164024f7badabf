"""Users' own models, the evaluation's arithmetic, and the training tools' inputs."""

import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from cameras import Log
from road_asset_mapper.core.base.pytorch.onnx_files import export_weights, untrained
from road_asset_mapper.core.base.pytorch.torch_setup import ultralytics
from road_asset_mapper.core.base.video.clip import open_clip
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.locations import CROP_MODEL, MARKING_MODEL, SIGN_MODEL
from road_asset_mapper.core.common.progress import Progress
from road_asset_mapper.core.survey.recognition import runtime
from road_asset_mapper.core.survey.recognition.runtime import Network
from road_asset_mapper.core.survey.recognition.signs import SignFinder
from road_asset_mapper.core.survey.recognition.yolo import Sighting, YoloModel
from road_asset_mapper.core.training import own_model
from road_asset_mapper.core.training.datasets import Dataset
from road_asset_mapper.core.training.evaluate import BACKGROUND, evaluate
from road_asset_mapper.core.training.shipped import shipped_as_trainable
from road_asset_mapper.core.training.synthesis.labels import Label, Photo
from road_asset_mapper.core.training.synthesis.sign_faces import draw_back, draw_face
from road_asset_mapper.core.training.synthesize import synthesize
from road_asset_mapper.core.training.train import Schedule

RNG = np.random.default_rng(0)


@pytest.fixture(autouse=True, scope="module")
def own_cache(tmp_path_factory, rendered):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROAD_ASSET_MAPPER_HOME", str(tmp_path_factory.mktemp("home")))
        yield


def on_sky(face, size_px):
    picture = np.full((1080, 1920, 3), (210, 180, 150), np.uint8)
    panel = cv2.resize(face.picture, (size_px, size_px), interpolation=cv2.INTER_AREA)
    spot = picture[50 : 50 + size_px, 600 : 600 + size_px]
    spot[:] = spot * (1 - panel[..., 3:] / 255) + panel[..., :3] * 0.9
    return picture


@pytest.mark.parametrize("size_px", [18, 60, 300, 1000])
def test_a_sign_is_found_once_from_small_to_filling_the_frame(size_px):
    (found,) = SignFinder()(on_sky(draw_face(RNG, "no_entry"), size_px))
    assert found.asset_class == "no_entry"
    assert found.box == pytest.approx([600, 50, 600 + size_px, 50 + size_px], abs=2 + size_px / 12)


def test_the_back_of_a_sign_is_no_sign():
    assert not SignFinder()(on_sky(draw_back(RNG, draw_face(RNG, "stop")), 80))


@pytest.mark.parametrize(
    ("path", "kind", "message"),
    [
        (MARKING_MODEL, "sign", "markings.onnx is a marking model"),
        (SIGN_MODEL, "marking", "signs.onnx is a sign model"),
        (CROP_MODEL, "sign", "is a classify model"),
        (Path(__file__), "sign", "not an ONNX model"),
    ],
)
def test_a_wrong_kind_of_model_is_refused_by_name(path, kind, message):
    with pytest.raises(UserError, match=message):
        YoloModel(path, kind)


def test_a_pt_file_cannot_run_code(tmp_path):
    import torch

    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": Trap()}, tmp_path / "trap.pt")
    with pytest.raises(UserError, match="program code"):
        YoloModel(tmp_path / "trap.pt", "sign")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("architecture", ["yolo11n", "yolo11n-seg", "yolo26n", "rtdetr-l"])
def test_other_architectures_give_the_boxes_that_ultralytics_gives(
    tmp_path, architecture, monkeypatch
):
    import torch

    # An untrained network magnifies every rounding.
    monkeypatch.setattr(runtime, "precision", lambda: "f32")
    torch.manual_seed(0)
    model = untrained(architecture)
    picture = cv2.resize(RNG.integers(0, 255, (12, 12, 3), np.uint8), (320, 320))
    for module in model.model.modules():  # untrained, but with scores that depend on the picture
        module.momentum = 1.0
    with torch.no_grad():
        model.model.train()(torch.from_numpy(picture).flip(2).permute(2, 0, 1)[None] / 255)
    model.ckpt = {"train_args": {"imgsz": 320}}
    model.save(tmp_path / "own.pt")
    theirs = ultralytics().YOLO(tmp_path / "own.pt").predict(picture, conf=1e-6, imgsz=320)[0].boxes
    ours = YoloModel(tmp_path / "own.pt", "sign").find_in_frame(
        cv2.resize(picture, (640, 640), interpolation=0), 1e-6
    )
    assert ours[0].score == pytest.approx(float(theirs.conf[0]), rel=0.02)
    assert np.abs(theirs.xyxy[:5].numpy().clip(0, 320) * 2 - ours[0].box).max(axis=1).min() < 3


def test_the_figures_match_a_case_worked_by_hand():
    def box(x, size=40):
        return np.array([x, 0, x + size, size], float)

    truths = [("stop", box(0)), ("stop", box(100)), ("danger", box(200)), ("ignore", box(300))]
    truths += [("stop", box(400, 10)), ("parking", box(500))]
    photo = Photo(
        Path("a.jpg"),
        tuple(Label(n, b.reshape(2, 2)) for n, b in truths),
        frozenset({"stop", "danger"}),
    )
    found = [
        Sighting("stop", 0.9, box(0)),  # right
        Sighting("stop", 0.8, box(200)),  # the wrong class
        Sighting("stop", 0.7, box(300)),  # on an ignored region
        Sighting("parking", 0.9, box(700)),  # of a class that the set does not label
        Sighting("stop", 0.3, box(100)),  # right, but under the threshold
    ]
    result = evaluate("", lambda path: found, 0.5, [photo], smallest_px=24)
    assert result.overall().at(0.5) == pytest.approx((1 / 2, 1 / 3, 0.4))
    assert result.boxes["stop"].average_precisions()[0] == pytest.approx(0.5 + 0.5 * 2 / 3)
    assert result.confusion == {("stop", "stop"): 1, ("danger", "stop"): 1, ("stop", BACKGROUND): 1}


def test_a_bad_label_line_is_named(tmp_path):
    for folder in ("images/val", "labels/val"):
        (tmp_path / folder).mkdir(parents=True)
    cv2.imwrite(tmp_path / "images/val/a.png", np.zeros((50, 100, 3), np.uint8))
    (tmp_path / "data.yaml").write_text("val: images/val\nnames: [Give Way]")
    (labels := tmp_path / "labels/val/a.txt").write_text("\n0 0.5 0.5 0.2 0.4\r\n")
    (label,) = Dataset(tmp_path, "sign").photos("val")[0].labels
    assert (label.asset_class, label.box.round().tolist()) == ("give_way", [40, 15, 60, 35])
    labels.write_text("0 50 25 20 20")
    with pytest.raises(UserError, match="Line 1 of .*a.txt"):
        Dataset(tmp_path, "sign").photos("val")


@pytest.fixture(scope="module")
def roads(rendered, tmp_path_factory):
    folder = tmp_path_factory.mktemp("roads")
    for number, picture in open_clip(rendered / "rear.mp4").pictures(np.arange(3)):
        cv2.imwrite(folder / f"{number}.jpg", picture)
    return folder


@pytest.mark.parametrize(("kind", "shipped"), [("sign", SIGN_MODEL), ("marking", MARKING_MODEL)])
def test_a_shipped_model_becomes_trainable_unchanged(roads, tmp_path, kind, shipped, monkeypatch):
    monkeypatch.setattr(runtime, "precision", lambda: "f32")  # the INT8 twin is not what is copied
    samples = np.array([cv2.resize(cv2.imread(path), (256, 256)) for path in roads.iterdir()])
    shipped_as_trainable(kind, samples).save(tmp_path / "start.pt")
    export_weights(tmp_path / "start.pt", tmp_path / "again.onnx", {})
    picture = on_sky(draw_face(RNG, "stop"), 60)[None, :256, 500:756]
    before, after = (
        Network(path)(picture)[0][0, 4:14] for path in (shipped, tmp_path / "again.onnx")
    )
    assert after == pytest.approx(before, abs=0.03)


def test_an_interrupted_training_resumes(roads, tmp_path):
    synthesize("marking", roads, None, None, tmp_path / "set", 9, 0, Progress())
    job = (
        tmp_path / "set",
        "marking",
        "yolo11n-seg",
        Schedule(2, picture_px=64, batch=4, loaders=1),
        tmp_path / "own.onnx",
        None,
    )

    def interrupt(event, value):
        if str(value).startswith("Epoch 1"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        own_model.train_model(*job, Progress(interrupt))
    log = Log()
    own_model.train_model(*job, log.progress)
    assert "Resuming after epoch 1" in log
    assert "Epoch 1 of" not in log
    model = YoloModel(tmp_path / "own.onnx", "marking")
    assert (model.task, model.view, model.classes[0]) == ("segment", "top_down", "arrow_straight")


@pytest.mark.not_under_wine("it lacks bcryptprimitives.dll, which timm's safetensors needs")
def test_training_attempts_no_connection(tmp_path):
    """An audit hook sees every socket of the process and of the loaders that it forks."""
    script = f"""
import sys
from pathlib import Path
def hook(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and type(arguments[1]) is tuple):
        Path({str(tmp_path / "attempted")!r}).write_text(repr(arguments))
sys.addaudithook(hook)
import cv2, numpy
from road_asset_mapper.core.jobs import learning
from road_asset_mapper.core.common.progress import Progress
from road_asset_mapper.core.training.synthesis.labels import Label
from road_asset_mapper.core.training.datasets import write_picture, write_settings
folder, picture = Path({str(tmp_path)!r}), numpy.full((96, 96, 3), 90, "uint8")
for split, name in (("train", "a"), ("train", "b"), ("val", "c")):
    stop = Label("stop", numpy.array([[9, 9], [50, 50]]))
    write_picture(folder, split, name, picture, [stop], ["stop"])
values = dict(DATASET=write_settings(folder, ["stop"], "sign", "frame"))
sizes = dict(KIND="sign", EPOCHS=1, PICTURE_SIZE=96, BATCH=2, START="yolo11n")
learning.train(values | sizes | dict(OUTPUT=folder / "own.onnx"), Progress())
(folder / "faces" / "other").mkdir(parents=True)
cv2.imwrite(str(folder / "faces" / "other" / "information--moose--g1.png"), picture)
values |= dict(MINUTES=0.02, TEMPLATES=folder / "faces", OUTPUT=folder / "types.onnx")
learning.train_types(values, Progress())
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not (tmp_path / "attempted").exists()
    assert (tmp_path / "own.onnx").exists()
    assert "information--moose" in SignFinder(own_types=tmp_path / "types.onnx").types.types
