"""A picture with an asset's outline. The wheel zooms; a double click shows all again."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF
from qgis.PyQt.QtWidgets import QFrame, QGraphicsScene, QGraphicsView


class PictureView(QGraphicsView):
    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setBackgroundBrush(self.palette().window())
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_picture(self, jpeg: bytes, outline_wkt: str) -> None:
        self.scene().clear()
        picture = QPixmap()
        picture.loadFromData(jpeg)
        item = self.scene().addPixmap(picture)
        item.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        ring = QPolygonF(
            [QPointF(v.x(), v.y()) for v in QgsGeometry.fromWkt(outline_wkt).vertices()]
        )
        for colour, width in ((QColor(0, 0, 0, 150), 3.5), (QColor(255, 230, 0), 1.8)):
            pen = QPen(colour, width)
            pen.setCosmetic(True)
            self.scene().addPolygon(ring, pen)
        self.setSceneRect(item.boundingRect())
        self._fit()

    def _fit(self) -> None:
        self.fitInView(self.sceneRect(), Qt.AspectRatioMode.KeepAspectRatio)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._fit()

    def mouseDoubleClickEvent(self, event: Any) -> None:
        self._fit()

    def wheelEvent(self, event: Any) -> None:
        factor = 1.0015 ** event.angleDelta().y()
        self.scale(factor, factor)
