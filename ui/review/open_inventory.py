"""One inventory, as the dock reads and changes it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateTransform,
    QgsDistanceArea,
    QgsFeatureRequest,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingUtils,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QStandardPaths

from ...bridge.layers import WGS84, file_of
from ...bridge.translation import tr
from ...core.common.catalogue import catalogue_of
from ...core.common.classes import SAME_POST_M
from ...core.common.errors import UserError
from ...core.common.intervals import Share
from ...core.common.inventory.file import Picture, Row
from ...core.common.inventory.geometry import Shape, to_wkb
from ...core.common.inventory.opening import copy_inventory, reading
from ...core.common.review.actions import Reviewer
from ...core.common.review.queue import (
    SAMPLE,
    Queue,
    build_queue,
    estimated_precision,
    first_waiting,
)


def travelled(start: QgsPointXY, metres: float, bearing_deg: float) -> QgsPointXY:
    return _ellipsoid().computeSpheroidProject(start, metres, math.radians(bearing_deg))


def bearing_deg(start: QgsPointXY, end: QgsPointXY) -> float:
    return math.degrees(_ellipsoid().bearing(start, end)) % 360


def _ellipsoid() -> QgsDistanceArea:
    measure = QgsDistanceArea()
    measure.setSourceCrs(WGS84, QgsProject.instance().transformContext())
    measure.setEllipsoid("WGS84")
    return measure


class OpenInventory:
    """Places are in WGS 84, and shapes in the inventory's CRS."""

    def __init__(self, path: Path, say: Callable[[str], None]) -> None:
        self.path, self._say = path, say
        with reading(path) as inventory:
            self._surveys, self._cameras = (
                inventory.setting("surveys"),
                inventory.setting("cameras"),
            )
            self.catalogue = catalogue_of(inventory)
        self.frames = self._layer("frames")
        context = QgsProject.instance().transformContext()
        self._to_own = QgsCoordinateTransform(WGS84, self.frames.crs(), context)
        self._to_wgs84 = QgsCoordinateTransform(self.frames.crs(), WGS84, context)

    def is_current(self) -> bool:
        """False once a survey has been mapped onto the file again."""
        with reading(self.path) as inventory:
            return bool(inventory.setting("surveys") == self._surveys)

    def camera(self, drive: object) -> dict[str, Any]:
        return dict(self._cameras.get(str(drive), {}))

    def asset(self, asset_id: int) -> tuple[str, Row, list[Picture]]:
        with reading(self.path) as inventory:
            return (*inventory.asset(asset_id), inventory.pictures(asset_id))

    def rows(self, table: str, key: str, value: object) -> list[Row]:
        with reading(self.path) as inventory:
            return inventory.rows(table, **{key: value})

    def reviewer(self) -> Reviewer:
        if any(layer.isModified() for layer in self._loaded_layers()):
            raise UserError(tr("Save or discard your edits to this inventory's layers first."))
        if self.path.is_relative_to(QgsProcessingUtils.tempFolder()):
            self._move_to_safety()
        return Reviewer(self.path, QgsApplication.userFullName() or QgsApplication.userLoginName())

    def refresh_layers(self) -> None:
        for layer in self._loaded_layers():
            if layer.isSpatial() and layer.fields().lookupField("drive") < 0:
                layer.reload()
                layer.triggerRepaint()

    @cached_property
    def queue(self) -> Queue:
        with reading(self.path) as inventory:
            return build_queue(inventory)

    def precision(self) -> Share:
        with reading(self.path) as inventory:
            return estimated_precision(inventory, self.queue)

    def waiting(self, reason: str | None, after: int | None) -> int | None:
        """The next undecided record in the queue, going round from `after`."""
        reasons = self.queue.reasons
        ids = [n for n, own in reasons.items() if reason in (None, own)]
        ids = self.queue.sample if reason == SAMPLE else ids
        start = ids.index(after) + 1 if after in ids else 0
        with reading(self.path) as inventory:
            return first_waiting(inventory, ids[start:] + ids[:start])

    def place_of(self, shape: Shape) -> QgsPointXY:
        geometry = _geometry(shape)
        centre = geometry.convexHull().centroid()
        if geometry.type() == Qgis.GeometryType.Line:  # that of a bend lies beside it
            centre = geometry.nearestPoint(centre)
        return self._to_wgs84.transform(centre.asPoint())

    def shape_at(self, place: QgsPointXY, like: Shape | None, is_paint: bool) -> Shape:
        """Paint keeps its shape; a marking that never had any gets a small square."""
        if not is_paint:
            return list(self._to_own.transform(place))
        if not like or _geometry(like).type() == Qgis.GeometryType.Point:
            corners = (travelled(place, 1, bearing) for bearing in (45, 135, 225, 315, 45))
            return [[list(self._to_own.transform(corner)) for corner in corners]]
        shift = self._to_own.transform(place) - self._to_own.transform(self.place_of(like))
        moved = _geometry(like)
        moved.translate(shift.x(), shift.y())
        return bytes(moved.asWkb())

    def support_at(self, place: QgsPointXY) -> int | None:
        reach = QgsRectangle(*(travelled(place, SAME_POST_M * 2**0.5, b) for b in (225, 45)))
        request = QgsFeatureRequest(self._to_own.transformBoundingBox(reach))
        return next((f["support_id"] for f in self._layer("supports").getFeatures(request)), None)

    def _move_to_safety(self) -> None:
        """QGIS deletes a temporary output when it closes, and every decision with it."""
        documents = QStandardPaths.writableLocation(
            QStandardPaths.StandardLocation.DocumentsLocation
        )
        folder = Path(QgsProject.instance().homePath() or documents)
        folder.mkdir(parents=True, exist_ok=True)
        kept = folder / f"road-assets-{datetime.now():%Y%m%d-%H%M%S}.gpkg"
        copy_inventory(self.path, kept)
        for layer in list(self._loaded_layers()):
            table = layer.source().partition("|")[2]
            layer.setDataSource(f"{kept}|{table}", layer.name(), "ogr")
        self.path = kept
        self._say(tr("The inventory was temporary, and is now kept as {}.").format(kept))

    def _layer(self, name: str) -> QgsVectorLayer:
        options = QgsVectorLayer.LayerOptions(loadDefaultStyle=False)
        return QgsVectorLayer(f"{self.path}|layername={name}", name, "ogr", options)

    def _loaded_layers(self) -> Iterator[QgsVectorLayer]:
        layers = QgsProject.instance().mapLayers().values()
        return (
            one for one in layers if isinstance(one, QgsVectorLayer) and file_of(one) == self.path
        )


def _geometry(shape: Shape) -> QgsGeometry:
    geometry = QgsGeometry()
    geometry.fromWkb(to_wkb(shape))
    return geometry
