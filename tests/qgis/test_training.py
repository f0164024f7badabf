from pathlib import Path

from qgis.core import QgsVectorLayer

BLUE_DISC = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10">'
    '<circle cx="5" cy="5" r="5" fill="#0af"/><path d="M2 4h6v2H2z"/></svg>'
)


def frame_numbers(folder):
    return [int(path.stem.rsplit("_")[-1]) for path in folder.iterdir()]


def test_export_synthesize_train_evaluate_and_detect(run, steps, tmp_path):
    real, scenes, model = tmp_path / "real", tmp_path / "scenes", tmp_path / "own.onnx"
    run(
        "exportdataset",
        FRAMES=steps["FRAMES"],
        DETECTIONS=steps["DETECTIONS"],
        SPACING=6,
        OUTPUT=real,
    )
    train, val = (frame_numbers(real / "images" / split) for split in ("train", "val"))
    distances_m = {
        f["frame_id"]: f["dist_m"] for f in QgsVectorLayer(steps["FRAMES"]).getFeatures()
    }
    assert min(abs(distances_m[a] - distances_m[b]) for a in train for b in val) >= 60

    (tmp_path / "faces" / "ferry <b>").mkdir(parents=True)
    (tmp_path / "faces" / "ferry <b>" / "disc.svg").write_text(BLUE_DISC)
    run("synthesize", DATASET=real, TEMPLATES=tmp_path / "faces", COUNT=36, OUTPUT=scenes)
    assert "ferry <b>" in (scenes / "data.yaml").read_text()

    run("train", DATASET=scenes, EPOCHS=1, BATCH=8, OUTPUT=model, WEIGHTS=tmp_path / "own.pt")
    assert run("evaluate", DATASET=scenes, SPLIT="train", REPORT="TEMPORARY_OUTPUT")["F1"] > 0.5
    result = run(
        "evaluate",
        DATASET=scenes,
        SPLIT="train",
        MODELS=[str(model)],
        SHIPPED=True,
        REPORT=tmp_path / "report.html",
    )
    report = Path(result["REPORT"]).read_text(encoding="utf-8")
    assert result["F1"] > 0.5  # it has kept what the shipped model knew
    assert all(
        text in report
        for text in ("own.onnx", "Shipped model", "ferry &lt;b&gt;", "data:image/jpeg")
    )

    picture = next(
        path for path in sorted((real / "labels/train").iterdir())[3:] if path.read_text()
    )
    frames = tmp_path / "frames.csv"
    frames.write_text(f"Frame_ID;Source\n7;{real}/images/train/{picture.stem}.jpg\n")
    for weights in (model, tmp_path / "own.pt"):
        found = run(
            "detectassets", FRAMES=frames, SIGN_MODEL=weights, DETECTIONS="TEMPORARY_OUTPUT"
        )
        assert ("sign", 7) in {
            (f["kind"], f["frame_id"]) for f in found["DETECTIONS"].getFeatures()
        }
