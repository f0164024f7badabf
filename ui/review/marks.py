"""The boxes and outlines with which a reviewer marks a missed asset in the frames."""

from __future__ import annotations

from typing import Any

from ...bridge.translation import tr
from ...core.common.classes import SIGN
from ...core.common.errors import UserError
from .viewer import Viewer


class Marks:
    def __init__(self, viewer: Viewer, kind: str, replaces: int | None) -> None:
        """`replaces` is the unlocated record that is being placed, if any."""
        self._viewer, self.kind, self.replaces = viewer, kind, replaces
        self._points: dict[int, list[list[float]]] = {}  # by frame
        self._links = (
            (viewer.frame_view.dragged, self._set),
            (viewer.frame_view.clicked, self._add_corner),
            (viewer.frame_changed, self._redraw),
        )
        for signal, slot in self._links:
            signal.connect(slot)
        viewer.frame_view.set_marking(True)
        viewer.show_road(viewer.frame)  # marks are in the pixels of the footage

    def stop(self) -> None:
        for signal, slot in self._links:
            signal.disconnect(slot)
        self._viewer.frame_view.set_marking(False)
        self._viewer.frame_view.show_outline([])

    def finished(self) -> list[dict[str, Any]]:
        marks = [
            {"frame_id": n, "points": p} for n, p in sorted(self._points.items()) if len(p) > 2
        ]
        if not marks:
            raise UserError(self._instruction())
        return marks

    def _set(self, points: list[list[float]]) -> None:
        if self._viewer.is_footage:
            self._points[self._viewer.frame["frame_id"]] = points
        self._redraw()

    def _add_corner(self, point: list[float]) -> None:
        if self.kind != SIGN:
            self._set([*self._points.get(self._viewer.frame["frame_id"], []), point])

    def _redraw(self) -> None:
        self._viewer.frame_view.show_outline(self._points.get(self._viewer.frame["frame_id"], []))
        if self._viewer.is_footage:
            self._viewer.said.emit(self._instruction())

    def _instruction(self) -> str:
        if self.kind != SIGN:
            return tr("Click round the marking in a near frame, choose its class, and press Enter.")
        return tr(
            "Drag a box round the sign, step with ← or → and mark it again: two frames or more "
            "give its position. Choose its class, and press Enter. Marked in {}."
        ).format(len(self._points))
