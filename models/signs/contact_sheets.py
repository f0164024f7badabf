"""Draws boxes in their surroundings, many to a page, to be judged by eye."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from ...core.survey.recognition.boxes import longer_sides

_COLUMNS, _ROWS, _CELL_PX = 8, 6, 156
CELLS = _COLUMNS * _ROWS
_CONTEXT, _LEAST_CONTEXT_PX = 2.3, 64
_MAGENTA, _WHITE, _BLACK = (255, 0, 255), (255, 255, 255), (0, 0, 0)


def draw_sheet(cells: Sequence[np.ndarray], number: int) -> np.ndarray:
    sheet = np.zeros((_ROWS * _CELL_PX + 20, _COLUMNS * _CELL_PX, 3), np.uint8)
    for index, cell in enumerate(cells):
        cv2.rectangle(cell, (0, 0), (27, 18), _BLACK, cv2.FILLED)
        cv2.putText(cell, str(index), (2, 15), 0, 0.55, _WHITE, 1, cv2.LINE_AA)
        top, left = (place * _CELL_PX for place in divmod(index, _COLUMNS))
        sheet[top : top + _CELL_PX, left : left + _CELL_PX] = cell
    cv2.putText(sheet, f"sheet {number:03d}", (4, len(sheet) - 4), 0, 0.55, _WHITE, 1, cv2.LINE_AA)
    return sheet


def draw_cell(picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    side_px = max(longer_sides(box) * _CONTEXT, _LEAST_CONTEXT_PX)
    corner = (box[:2] + box[2:] - side_px) / 2
    part = cv2.getRectSubPix(picture, (round(side_px),) * 2, tuple(corner + side_px / 2 - 0.5))
    method = cv2.INTER_AREA if side_px > _CELL_PX else cv2.INTER_CUBIC
    cell = cv2.resize(part, (_CELL_PX, _CELL_PX), interpolation=method)
    if cell.mean() < 70:  # lift the shadows
        cell = (255 * (cell / 255) ** 0.65).astype(np.uint8)
    low, high = ((box.reshape(2, 2) - corner) * _CELL_PX / side_px).round().astype(int).tolist()
    cv2.rectangle(cell, low, high, _MAGENTA, 1)
    cv2.rectangle(cell, (0, 0), (_CELL_PX - 1, _CELL_PX - 1), _BLACK, 2)
    return cell
