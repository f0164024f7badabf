"""Finds the picture behind a feature, in its inventory or in the footage."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsExpression,
    QgsFeature,
    QgsProject,
    QgsProviderRegistry,
    QgsVariantUtils,
    QgsVectorLayer,
)

from ..core.inventory.store import Picture, read_pictures

Record = dict[str, Any]


def _has(layer: Any, *names: str) -> bool:
    return isinstance(layer, QgsVectorLayer) and all(
        layer.fields().lookupField(n) >= 0 for n in names
    )


def is_asset_layer(layer: Any) -> bool:
    return _has(layer, "asset_id", "class", "source")


def shows_footage(layer: Any) -> bool:
    return (
        _has(layer, "source", "video_s")
        or _has(layer, "frame_id", "source")
        or _has(layer, "frame_id", "x_min")
    )


def to_record(feature: QgsFeature) -> Record:
    """The fields that have a value."""
    values = zip(feature.fields().names(), feature.attributes())  # noqa: B905 (QGIS may run Python 3.9)
    return {
        name.lower(): v
        for name, v in values
        if v is not None and v != "" and not QgsVariantUtils.isNull(v)
    }


def stored_pictures(layer: QgsVectorLayer, record: Record) -> list[Picture]:
    path = (
        QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
    )
    if not path or not is_asset_layer(layer) or "asset_id" not in record:
        return []
    return read_pictures(Path(path), int(record["asset_id"]))


def with_frame(record: Record) -> Record:
    """A detection has no `source` of its own; a frames layer in the project may supply it."""
    if "source" in record or "frame_id" not in record:
        return record
    wanted = QgsExpression.createFieldEqualityExpression("frame_id", record["frame_id"])
    layers = QgsProject.instance().mapLayers().values()
    frames = [
        to_record(frame)
        for layer in layers
        if _has(layer, "frame_id", "source") and not is_asset_layer(layer)
        for frame in layer.getFeatures(wanted)
    ]
    # With frames of several surveys loaded, a guess could show the wrong picture.
    certain = len({(frame.get("source"), frame.get("video_s")) for frame in frames}) == 1
    return {**frames[0], **record} if certain else record


def outline_of(record: Record) -> str:
    if "outline" in record or "x_min" not in record:
        return str(record.get("outline", ""))
    x0, y0, x1, y1 = (record[name] for name in ("x_min", "y_min", "x_max", "y_max"))
    return f"POLYGON(({x0} {y0}, {x1} {y0}, {x1} {y1}, {x0} {y1}, {x0} {y0}))"
