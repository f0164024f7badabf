"""A picture with an outline. The wheel zooms; a double click shows all again."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPixmap, QPolygonF
from qgis.PyQt.QtWidgets import QFrame, QGraphicsScene, QGraphicsView

_LEAST_DRAG_PX = 4


class PictureView(QGraphicsView):
    dragged = pyqtSignal(list)  # while marking: the corners of a box, in the picture's pixels
    clicked = pyqtSignal(list)

    def __init__(self) -> None:
        super().__init__()
        self.setScene(QGraphicsScene(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys are the dock's
        self.setStyleSheet("background: transparent")
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.picture = self.scene().addPixmap(QPixmap())
        self.picture.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self._rings = []
        for colour, width in ((QColor(0, 0, 0, 150), 3.5), (QColor(255, 230, 0), 1.8)):
            pen = QPen(colour, width)
            pen.setCosmetic(True)
            self._rings.append(self.scene().addPolygon(QPolygonF(), pen))
        self._pressed: Any = None
        self._zoomed = False
        self.set_marking(False)

    @property
    def outline(self) -> QPolygonF:
        return self._rings[0].polygon()

    def show_picture(self, jpeg: bytes, outline_wkt: str = "", keep_zoom: bool = False) -> None:
        pixmap = QPixmap()
        pixmap.loadFromData(jpeg)
        keep_zoom = keep_zoom and self._zoomed and pixmap.size() == self.picture.pixmap().size()
        self.picture.setPixmap(pixmap)
        self.show_outline([[v.x(), v.y()] for v in QgsGeometry.fromWkt(outline_wkt).vertices()])
        self.setSceneRect(QRectF(pixmap.rect()))
        if not keep_zoom:
            self._fit()

    def show_outline(self, points: list[list[float]]) -> None:
        for ring in self._rings:
            ring.setPolygon(QPolygonF([QPointF(*point) for point in points]))

    def set_marking(self, marking: bool) -> None:
        self._marking, modes = marking, QGraphicsView.DragMode
        self.setDragMode(modes.NoDrag if marking else modes.ScrollHandDrag)
        if marking:
            self.viewport().setCursor(Qt.CursorShape.CrossCursor)

    def mousePressEvent(self, event: Any) -> None:
        self._pressed = event.pos() if self._marking and not self.sceneRect().isEmpty() else None
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: Any) -> None:
        if self._pressed is not None and (box := self._box_to(event.pos())):
            self.show_outline(box)
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: Any) -> None:
        if self._pressed is not None:
            if box := self._box_to(event.pos()):
                self.dragged.emit(box)
            else:
                self.clicked.emit(self._in_picture(event.pos()))
        self._pressed = None
        super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: Any) -> None:
        self._fit()

    def wheelEvent(self, event: Any) -> None:
        factor, self._zoomed = 1.0015 ** event.angleDelta().y(), True
        self.scale(factor, factor)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if not self._zoomed:
            self._fit()

    def _fit(self) -> None:
        self._zoomed = False
        self.fitInView(self.sceneRect(), Qt.AspectRatioMode.KeepAspectRatio)

    def _in_picture(self, position: Any) -> list[float]:
        point, whole = self.mapToScene(position), self.sceneRect()
        return [min(max(point.x(), 0), whole.width()), min(max(point.y(), 0), whole.height())]

    def _box_to(self, position: Any) -> list[list[float]]:
        (x0, y0), (x1, y1) = self._in_picture(self._pressed), self._in_picture(position)
        small = min(abs(x1 - x0), abs(y1 - y0)) < 2
        if small or (position - self._pressed).manhattanLength() < _LEAST_DRAG_PX:
            return []
        return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]
