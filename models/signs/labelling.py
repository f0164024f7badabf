"""Gives every sign in the training pictures a box. No source does: each labels only some classes.

Usage: dev.py python -m road_asset_mapper.models.signs.labelling DATA PICTURES WORK STEP

propose DETECTOR.onnx  lists what a detector finds that has no label yet
pages SET...           draws whole pictures with their labels, in WORK/pages; see `sweep.py`
missed DETECTOR.onnx   lists the signs that the pages' answers point out, in place of `propose`
sort                   lets SigLIP 2 judge each proposal, having learnt from the labels so far
sheets                 draws the doubtful proposals on numbered contact sheets, in WORK/sheets
merge                  adds the answers, and SigLIP's sure verdicts, to `labels/`

A sheet 007.png is answered in 007.txt, a line for each cell that shows more than nothing: its
number and one of the words in `pictures.WORDS`. An empty file says that all cells show nothing.
"""

from __future__ import annotations

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...core.base.video.photos import read_photo, resize
from ...core.common.classes import ANY_SIGN, NO_ASSET, SIGN, TRAFFIC_LIGHT
from ...core.survey.recognition.boxes import as_boxes, ious, keep_best, longer_sides, overlap_shares
from ...core.survey.recognition.signs import propose
from ...core.survey.recognition.yolo import YoloModel
from ...core.training.synthesis.labels import IGNORE, Photo, keep_photos_in_memory
from ..fitting import LOG
from .contact_sheets import CELLS, draw_cell, draw_sheet
from .pictures import (
    BOX_COLUMNS,
    WORDS,
    Folders,
    box_of,
    labelled_photos,
    read_labels,
    source_photos,
    write_labels,
)
from .sweep import draw_pages, read_answers, snapped

Proposal = dict[str, Any]  # a row of a labels file, with `set`, `score` and, once sorted, `is_sign`
BY_SHEET, BY_TEACHER = "sheet", "siglip"
_LEAST_SCORE, _SMALLEST_PX = 0.12, 14
_ENLARGED_BELOW_PX = 500  # pictures this small are looked at in twice their size
_SAME_SIGN_SHARE = 0.6  # of the smaller box lies in the larger
_SURELY_NOTHING = 0.04  # SigLIP's chance of a sign, below which nobody needs to look
_LOOK_FROM_SCORE = 0.22  # what the detector is this sure of is looked at, whatever SigLIP says


def propose_all(folders: Folders, detector: Path) -> list[Proposal]:
    model, proposals = YoloModel(detector, SIGN), []
    for name, photos in labelled_photos(folders).items():
        for photo in (photo for photo in photos if not photo.is_close_up):
            proposals += [row | {"set": name} for row in _new_finds(model, photo)]
        LOG.info(f"{len(proposals)} proposals after {name}")
    return proposals


def missed_signs(paths: dict[tuple[str, str], Path], work: Path, detector: Path) -> list[Proposal]:
    model, proposals = YoloModel(detector, SIGN), []
    for piece, rough in read_answers(work / "pages"):
        box = snapped(model, Photo(paths[piece.set, piece.file]).read(), rough)
        row = {"set": piece.set, "file": piece.file, "score": 1, "as": ANY_SIGN}
        proposals.append(row | _box_columns(box))
    return proposals


def _box_columns(box: np.ndarray) -> dict[str, int]:
    return dict(zip(BOX_COLUMNS, box.round().astype(int).tolist(), strict=True))


def _new_finds(model: YoloModel, photo: Photo) -> list[Proposal]:
    picture = read_photo(photo.path)
    scale = 1.6 if max(picture.shape) < _ENLARGED_BELOW_PX else 1
    finds = propose(model, resize(picture, scale), slice(None), _LEAST_SCORE)
    boxes, known = as_boxes(finds) / scale, as_boxes(photo.labels)
    is_sign = np.array(
        [label.asset_class not in (NO_ASSET, IGNORE) for label in photo.labels], bool
    )
    # A piece of a known sign, or a box round one, is taught by that sign's own label.
    is_known = (ious(boxes, known) > 0.45) | ((overlap_shares(boxes, known) > 0.5) & is_sign)
    kept = keep_best(np.array([find.score for find in finds]), ious(boxes, boxes) > 0.45)
    return [
        {"file": photo.path.name, "score": round(finds[i].score, 3), "as": finds[i].asset_class}
        | _box_columns(boxes[i])
        for i in kept
        if not is_known[i].any() and longer_sides(boxes[i]) * scale >= _SMALLEST_PX
    ]


def write_sheets(proposals: list[Proposal], paths: dict[tuple[str, str], Path], work: Path) -> None:
    """Proposals that are on a sheet already stay where they are."""
    (folder := work / "sheets").mkdir(exist_ok=True)
    first = 1 + max((row.get("sheet", -1) for row in proposals), default=-1)
    doubtful = [
        row
        for row in proposals
        if "sheet" not in row
        and (row["score"] >= _LOOK_FROM_SCORE or row.get("is_sign", 0) > _SURELY_NOTHING)
    ]
    cells = {
        id(row): draw_cell(Photo(paths[row["set"], row["file"]]).read(), box_of(row))
        for row in doubtful
    }
    # Like beside like is judged faster, and a stranger stands out.
    doubtful.sort(key=lambda row: (row["set"], row["as"] == TRAFFIC_LIGHT, -row["score"]))
    for number, start in enumerate(range(0, len(doubtful), CELLS), first):
        rows = doubtful[start : start + CELLS]
        for cell, row in enumerate(rows):
            row |= {"sheet": number, "cell": cell}
        shown = [cells[id(row)] for row in rows]
        cv2.imwrite(str(folder / f"{number:03d}.png"), draw_sheet(shown, number))
    LOG.info(f"{len(doubtful)} proposals went onto sheets, from number {first}.")


def merge(proposals: list[Proposal], work: Path) -> None:
    """Proposals that are still doubtful become regions to ignore."""
    answers = {int(file.stem): _answers(file) for file in (work / "sheets").glob("*.txt")}
    by_file = defaultdict(list)
    for row in proposals:
        if row.get("sheet") in answers:
            verdict = {"label": answers[row["sheet"]].get(row["cell"], NO_ASSET), "by": BY_SHEET}
        elif "sheet" not in row and "is_sign" in row:
            verdict = {"label": NO_ASSET, "by": BY_TEACHER}
        else:
            verdict = {"label": IGNORE, "by": "detector"}
        by_file[row["set"], row["file"]].append(row | verdict)
    for name in {name for name, _ in by_file}:
        new = [r for (own, _), rows in by_file.items() if own == name for r in _settled(rows)]
        places = {(row["file"], *box_of(row)) for row in new}
        earlier = [row for row in read_labels(name) if (row["file"], *box_of(row)) not in places]
        write_labels(name, _without_superseded(earlier, new) + new)


def _without_superseded(earlier: list[dict[str, str]], new: list[Proposal]) -> list[dict[str, str]]:
    """A sign that has now been boxed takes the place of earlier doubts, denials and pieces."""
    signs = defaultdict(list)
    for row in filter(_is_sign, new):
        signs[row["file"]].append(box_of(row))

    def is_superseded(row: dict[str, str]) -> bool:
        shares = overlap_shares(box_of(row)[None], np.reshape(signs[row["file"]], (-1, 4)))
        return shares.max(initial=0) > _SAME_SIGN_SHARE

    return [row for row in earlier if not is_superseded(row)]


def _is_sign(row: Proposal) -> bool:
    return WORDS[row["label"]][0] not in (NO_ASSET, IGNORE)


def _answers(file: Path) -> dict[int, str]:
    answers = {}
    for line in filter(str.strip, file.read_text().splitlines()):
        cell, word = line.split()
        if word not in WORDS:
            raise SystemExit(f'"{line}" in {file}: the words are {", ".join(WORDS)}.')
        answers[int(cell)] = word
    return answers


def _settled(rows: list[Proposal]) -> list[Proposal]:
    """Of one picture's boxes that overlap on one sign, keeps the detector's best."""
    boxes = np.array([box_of(row) for row in rows])
    is_sign = np.array(list(map(_is_sign, rows)))
    clashes = (overlap_shares(boxes, boxes) > _SAME_SIGN_SHARE) & is_sign[:, None]
    scores = np.array([row["score"] for row in rows]) + is_sign
    return [rows[index] for index in keep_best(scores, clashes)]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("data", "pictures", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("step", choices=["propose", "pages", "missed", "sort", "sheets", "merge"])
    parser.add_argument("inputs", nargs="*")
    options = parser.parse_args()
    keep_photos_in_memory(1)
    folders, file = Folders(options.data, options.pictures), options.work / "proposals.json"
    options.work.mkdir(parents=True, exist_ok=True)
    proposals = json.loads(file.read_text()) if file.exists() else []
    if options.step == "propose":
        proposals = propose_all(folders, Path(options.inputs[0]))
    elif options.step == "pages":
        sets = labelled_photos(folders)
        count = draw_pages({name: sets[name] for name in options.inputs}, options.work / "pages")
        LOG.info(f"{count} pages")
    elif options.step == "missed":
        proposals = missed_signs(_paths(folders), options.work, Path(options.inputs[0]))
    elif options.step == "sort":
        from .teacher import judge

        judge([row for row in proposals if "sheet" not in row], _paths(folders), options.work)
    elif options.step == "sheets":
        write_sheets(proposals, _paths(folders), options.work)
    else:
        merge(proposals, options.work)
    file.write_text(json.dumps(proposals))


def _paths(folders: Folders) -> dict[tuple[str, str], Path]:
    sets = source_photos(folders).items()
    return {(name, photo.path.name): photo.path for name, photos in sets for photo in photos}


if __name__ == "__main__":
    main()
