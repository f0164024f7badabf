"""Reads a folder of SVG and PNG sign faces."""

from __future__ import annotations

import re
from pathlib import Path

import cv2
import numpy as np

from ..base.video.photos import resize
from ..common.catalogue import Catalogue
from ..common.classes import SIGN, class_for
from ..common.errors import UserError
from ..common.text_tables import read_rows
from .synthesis.sign_faces import FACE_PX, Face

_MAPILLARY_NAME = re.compile(r"(\w+--.+)--g\d+")


def read_templates(folder: Path) -> list[Face]:
    """A face's class comes from `families.csv`, else from its subfolder, else from its name."""
    index = folder / "families.csv"
    listed = {}
    if index.exists():
        listed = {row["file"]: row["family"] for row in read_rows(index, ("file", "family"))}
    faces = []
    for path in sorted(p for p in folder.rglob("*") if p.suffix.lower() in (".svg", ".png")):
        relative = path.relative_to(folder)
        name = relative.parts[0] if len(relative.parts) > 1 else path.stem.split("--")[0]
        name = listed.get(relative.as_posix(), name)
        faces.append(Face(class_for(name, SIGN) or name, _read(path), _type_of(path)))
    if not faces:
        raise UserError(
            f"{folder} holds no SVG or PNG file. Put each class's faces in a subfolder."
        )
    return faces


def _type_of(path: Path) -> str:
    """From a name such as `regulatory--stop--g1.svg`, or `de/stop--206--halt.svg`."""
    if typed := _MAPILLARY_NAME.fullmatch(path.stem):
        return typed[1]
    code = "".join(path.stem.split("--")[1:2])
    types = Catalogue(path.parent.name.upper()).types_with_code(code)
    return types[0] if len(types) == 1 else ""


def _read(path: Path) -> np.ndarray:
    data = path.read_bytes()
    if path.suffix.lower() == ".svg":
        import resvg_py

        try:
            data = resvg_py.svg_to_bytes(
                svg_path=str(path),
                width=2 * FACE_PX,
                dpi=96,
                skip_system_fonts=b"<text" not in data,
            )
        except ValueError as error:
            raise UserError(f"{path} is not a readable SVG ({error}). Save it again.") from error
    picture = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED) if data else None
    if picture is None:
        raise UserError(f"{path} is not a readable picture. Save it again as PNG or SVG.")
    if picture.dtype == np.uint16:
        picture = (picture // 257).astype(np.uint8)
    if picture.ndim == 2 or picture.shape[2] == 3:
        picture = cv2.cvtColor(
            picture, cv2.COLOR_GRAY2BGRA if picture.ndim == 2 else cv2.COLOR_BGR2BGRA
        )
    x, y, width, height = cv2.boundingRect((picture[..., 3] > 60).astype(np.uint8))
    if not width:
        raise UserError(f"{path} is fully transparent. Remove it from the folder.")
    picture = cv2.cvtColor(picture[y : y + height, x : x + width], cv2.COLOR_RGBA2mRGBA)
    return resize(picture, FACE_PX / max(width, height))
