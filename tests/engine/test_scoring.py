"""Scoring every sign, and another detector's predictions."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.progress import SILENT
from road_asset_mapper.core.jobs import learning
from road_asset_mapper.core.survey.recognition.yolo import Sighting
from road_asset_mapper.core.training.every_sign import EverySign, Figures
from road_asset_mapper.core.training.synthesis.labels import Label, Photo


def box(x, size=40):
    return np.array([x, 0, x + size, size], float)


def test_every_sign_counts_whatever_its_class_in_a_case_worked_by_hand():
    truths = [("stop", box(0)), ("other", box(100, 20)), ("ignore", box(200)), ("other", box(300))]
    truths.append(("traffic_light", box(400)))
    labels = tuple(Label(name, corners.reshape(2, 2)) for name, corners in truths)
    result = EverySign()
    result.add(
        Photo(Path("a.jpg"), labels, frozenset({"traffic_light"})),
        [
            Sighting("danger", 0.9, box(0)),  # right, in the wrong class
            Sighting("stop", 0.8, box(2)),  # the same sign again
            Sighting("other", 0.8, box(100, 26)),  # right, and counted at its label's 20 px
            Sighting("other", 0.7, box(200)),  # on an ignored box
            Sighting("other", 0.3, box(300)),  # under the threshold
            Sighting("stop", 0.6, box(400)),  # a traffic light is no sign
        ],
    )
    assert result.signs.figures(0.5, 24) == Figures(labels=2, hits=1, false_finds=2)
    assert result.signs.figures(0.5, 0, 24) == Figures(1, 1, 0)
    assert result.signs_and_ignored.figures(0.5, 24) == Figures(3, 2, 2)
    assert result.traffic_lights.figures(0.5) == Figures(1, 0, 0)


@pytest.fixture
def judge(tmp_path):
    """Scores predictions on two pictures: a stop sign in 007.png, and a give-way sign in b.png."""
    for folder in ("images/val", "labels/val"):
        (tmp_path / folder).mkdir(parents=True)
    for number, name in enumerate(("007", "b")):
        cv2.imwrite(tmp_path / f"images/val/{name}.png", np.zeros((100, 200, 3), np.uint8))
        (tmp_path / f"labels/val/{name}.txt").write_text(f"{number} 0.5 0.5 0.2 0.4")
    (tmp_path / "data.yaml").write_text("val: images/val\nnames: [Stop, Give Way, Parking]")

    def judge(predictions, names=None):
        values = {"DATASET": tmp_path, "KIND": "sign", "SPLIT": "val", "SMALLEST": 0}
        values |= {"PREDICTION_THRESHOLD": 0.5, "REPORT": tmp_path / "report.html"}
        for key, content in (("PREDICTIONS", predictions), ("PREDICTION_NAMES", names)):
            if content is not None:
                values[key] = tmp_path / f"&{key};.json"
                text = content if isinstance(content, str) else json.dumps(content)
                values[key].write_text(text, encoding="utf-8-sig")
        return learning.judge(values, SILENT)

    return judge


def found(image_id, category_id, **further):
    row = {"image_id": image_id, "category_id": category_id, "bbox": [80, 30, 40, 40]}
    return row | {"score": 0.9} | further


NAMES = {
    "images": [{"id": 1, "file_name": "val\\007.PNG"}, {"id": 2, "file_name": "b.png"}],
    "categories": [{"id": 5, "name": "stop"}, {"id": 9, "name": "Parking"}],
}


@pytest.mark.parametrize(
    ("predictions", "names"),
    [
        ([found(7, 0), found("b", 2)], None),
        ([found(1, 1, file_name="007.png"), found(2, 3, file_name="b.png")], None),
        ([found(1, 5), found(2, 9)], NAMES),
        (NAMES | {"annotations": [found(1, 5), found(2, 9)]}, None),
    ],
)
def test_predictions_are_scored_however_they_name_pictures_and_classes(
    judge, tmp_path, predictions, names
):
    result = judge(predictions, names)
    assert (result["RECALL"], result["ANY_RECALL"], result["ANY_PRECISION"]) == (0.5, 1, 1)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "<td>&amp;PREDICTIONS;.json</td><td>32 to 48 px</td><td>2</td>" in report


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ([found(7, 1)], "cannot be told which classes"),
        ([found(1, 0)], "No prediction .* names a picture"),
        ([found(7, 0, bbox=[0.4, 0.3, 0.2, 0.4])], "not in pixels"),
        ([found(7, 0, score=90)], "not from 0 to 1"),
        ([{"image_id": 7, "category_id": 0, "bbox": [1, 1, 9, 9]}], "'score' is missing"),
        ("[" * 200_000, "not valid JSON"),
        ("7", "not a file of COCO"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_doubtful_predictions_are_refused_with_the_cause(judge, predictions, message):
    with pytest.raises(UserError, match=message):
        judge(predictions)
