"""Shows on the map where the camera stood and looked, and which record is in the dock."""

from __future__ import annotations

from qgis.core import Qgis, QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtGui import QColor

from ...bridge.layers import WGS84
from .open_inventory import travelled

_REACH_M = 20


class CameraMarker:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self.view = QgsRubberBand(canvas, Qgis.GeometryType.Polygon)
        self.view.setFillColor(QColor(255, 200, 0, 55))
        self.view.setStrokeColor(QColor(215, 140, 0))
        self._lens, self._record = (QgsRubberBand(canvas, Qgis.GeometryType.Point) for _ in "12")
        self._lens.setColor(QColor(215, 140, 0))
        self._lens.setIconSize(8)
        self._record.setStrokeColor(QColor(215, 140, 0))
        self._record.setFillColor(QColor(0, 0, 0, 0))
        self._record.setIconSize(34)
        self._record.setWidth(2)

    def show_camera(
        self, place: QgsPointXY | None, bearing_deg: float = 0, hfov_deg: float = 0
    ) -> None:
        self._show_point(self._lens, place)
        self.view.reset(Qgis.GeometryType.Polygon)
        if place is not None and hfov_deg:
            turns = (bearing_deg + hfov_deg * (step / 16 - 0.5) for step in range(17))
            arc = [travelled(place, _REACH_M, turn) for turn in turns]
            self.view.setToGeometry(QgsGeometry.fromPolygonXY([[place, *arc, place]]), WGS84)

    def show_record(self, place: QgsPointXY | None) -> None:
        self._show_point(self._record, place)

    def remove(self) -> None:
        for band in (self.view, self._lens, self._record):
            self._canvas.scene().removeItem(band)

    def _show_point(self, band: QgsRubberBand, place: QgsPointXY | None) -> None:
        band.reset(Qgis.GeometryType.Point)
        if place is not None:
            band.setToGeometry(QgsGeometry.fromPointXY(place), WGS84)
