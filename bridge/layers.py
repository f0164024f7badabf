"""Layers on their way to and from the engine, as GeoPackages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeature,
    QgsFeatureRequest,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QMetaType

from ..core.common import schema
from ..core.common.errors import UserError
from .process import Cancelled

WGS84 = QgsCoordinateReferenceSystem("EPSG:4326")
_TYPES = {
    schema.TEXT: QMetaType.Type.QString,
    schema.INTEGER: QMetaType.Type.LongLong,
    schema.REAL: QMetaType.Type.Double,
    schema.TIME: QMetaType.Type.QDateTime,
}
_GEOMETRIES = {
    None: Qgis.WkbType.NoGeometry,
    "Point": Qgis.WkbType.Point,
    "LineString": Qgis.WkbType.LineString,
    "Polygon": Qgis.WkbType.Polygon,
}
_BATCH = 2000
_UNCHECKED = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks


def fields_of(layout: schema.Layout) -> QgsFields:
    fields = QgsFields()
    for field in layout.fields:
        fields.append(QgsField(field.name, _TYPES[field.type], comment=field.meaning))
    return fields


def geometry_of(layout: schema.Layout) -> Qgis.WkbType:
    return _GEOMETRIES[layout.geometry]


def file_of(layer: Any) -> Path | None:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Path(parts["path"]).absolute() if parts.get("path") else None


def place_of_input(value: Any, context: QgsProcessingContext) -> tuple[Path | None, str]:
    """The file that a layer input comes from, and its table there if that is named."""
    value = value.source.staticValue() if hasattr(value, "selectedFeaturesOnly") else value
    is_text = isinstance(value, str)
    layer = QgsProcessingUtils.mapLayerFromString(value, context) if is_text else value
    if not hasattr(layer, "providerType"):
        return None, ""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return file_of(layer), parts.get("layerName") or ""


class Snapshot:
    """A source's features as they were in one reading. It stands in for the source."""

    def __init__(self, source: Any) -> None:
        self._source = source
        self._features = list(source.getFeatures(QgsFeatureRequest(), _UNCHECKED))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)

    def getFeatures(self, request: QgsFeatureRequest, flags: Any) -> Iterator[QgsFeature]:
        own, wanted = self._source.sourceCrs(), request.destinationCrs()
        transform = QgsCoordinateTransform(own, wanted, request.transformContext())
        for original in self._features:
            feature = QgsFeature(original)
            if transform.isValid() and feature.hasGeometry():
                geometry = feature.geometry()
                try:
                    geometry.transform(transform)
                    feature.setGeometry(geometry)
                except QgsCsException:  # as QGIS itself does
                    feature.clearGeometry()
            yield feature


def export_source(
    source: Any, path: Path, context: QgsProcessingContext, cancelled: Callable[[], bool]
) -> None:
    """Write a source's features (its selection, if asked for) in WGS 84."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    # A layer's own `fid` field may repeat, so it must not become the key.
    options.layerOptions = ["FID=engine_row", "SPATIAL_INDEX=NO"]
    # The engine reads neither curves nor measures.
    shape = QgsWkbTypes.linearType(QgsWkbTypes.flatType(source.wkbType()))
    writer = QgsVectorFileWriter.create(
        str(path), source.fields(), shape, WGS84, context.transformContext(), options
    )
    if writer.hasError():
        raise UserError(f"{source.sourceName()} cannot be passed on: {writer.errorMessage()}")
    request = QgsFeatureRequest().setDestinationCrs(WGS84, context.transformContext())
    request.setSubsetOfAttributes(
        [i for i, f in enumerate(source.fields()) if f.name() != schema.THUMB]
    )
    if not _copy(source.getFeatures(request, _UNCHECKED), writer, cancelled):
        raise Cancelled


def fill_sink(
    path: Path,
    layout: schema.Layout,
    sink: Any,
    crs: QgsCoordinateReferenceSystem,
    context: QgsProcessingContext,
    cancelled: Callable[[], bool],
) -> bool:
    """Whether it was filled to the end."""
    layer = QgsVectorLayer(str(path), layout.name, "ogr")
    fields = fields_of(layout)

    def without_key(feature: QgsFeature) -> QgsFeature:
        attributes = feature.attributes()[1:]
        feature.setFields(fields, False)
        feature.setAttributes(attributes)
        return feature

    request = QgsFeatureRequest().setDestinationCrs(crs, context.transformContext())
    return _copy(map(without_key, layer.getFeatures(request)), sink, cancelled)


def joined_fields(source: Any, layout: schema.Layout) -> QgsFields:
    """A source's fields and then the layout's, which replace any of the same name."""
    fields, added = QgsFields(), fields_of(layout)
    for field in (*(f for f in source.fields() if added.lookupField(f.name()) < 0), *added):
        fields.append(field)
    return fields


def fill_joined(
    path: Path, layout: schema.Layout, sink: Any, source: Any, cancelled: Callable[[], bool]
) -> bool:
    """Each feature of the source, as it is, with the engine's row for it."""
    layer, fields = QgsVectorLayer(str(path), layout.name, "ogr"), joined_fields(source, layout)
    kept = [source.fields().indexOf(name) for name in fields.names()[: -len(layout.fields)]]
    rows = layer.getFeatures()

    def joined(feature: QgsFeature) -> QgsFeature:
        own = feature.attributes()
        feature.setFields(fields, False)
        feature.setAttributes([own[index] for index in kept] + next(rows).attributes()[1:])
        return feature

    return _copy(map(joined, source.getFeatures(QgsFeatureRequest(), _UNCHECKED)), sink, cancelled)


def _copy(features: Any, sink: Any, cancelled: Callable[[], bool]) -> bool:
    for count, feature in enumerate(features):
        if count % _BATCH == 0 and cancelled():
            return False
        if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
            raise UserError(
                f"A feature could not be written ({sink.lastError()}). Choose a GeoPackage as "
                "the output."
            )
    if not sink.flushBuffer():
        raise UserError(f"The output could not be written ({sink.lastError()}). Check the disk.")
    return True


def delete_outputs(destinations: Iterable[str]) -> None:
    """Remove unfinished outputs. A layer inside a shared GeoPackage goes; the file stays."""
    for destination in destinations:
        file, _, table = destination.partition("|layername=")
        if table:
            ogr = QgsProviderRegistry.instance().providerMetadata("ogr")
            ogr.createConnection(file, {}).dropVectorTable("", table)
        elif file.lower().endswith(".shp"):
            QgsVectorFileWriter.deleteShapeFile(file)
        elif Path(file).is_file():
            Path(file).unlink()
