"""From a feature on the map to its record, its inventory and its frames."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsFeature, QgsFeatureRequest, QgsProject, QgsVariantUtils, QgsVectorLayer

from ...bridge.layers import WGS84, file_of
from ...core.common.inventory.opening import is_inventory

Record = dict[str, Any]


def has_fields(layer: Any, *names: str) -> bool:
    return isinstance(layer, QgsVectorLayer) and all(
        layer.fields().lookupField(name) >= 0 for name in names
    )


def is_asset_layer(layer: Any) -> bool:
    return has_fields(layer, "asset_id", "class", "source")


def shows_footage(layer: Any) -> bool:
    wanted = (("source", "video_s"), ("frame_id", "source"), ("frame_id", "x_min"))
    return any(has_fields(layer, *names) for names in wanted)


def to_record(feature: QgsFeature) -> Record:
    """The fields that have a value."""
    values = zip(feature.fields().names(), feature.attributes())  # noqa: B905 (QGIS may run Python 3.9)
    return {
        name.lower(): v
        for name, v in values
        if v is not None and v != "" and not QgsVariantUtils.isNull(v)
    }


def inventory_of(layer: QgsVectorLayer) -> Path | None:
    path = file_of(layer)
    return path if path and path.suffix.lower() == ".gpkg" and is_inventory(path) else None


def frames_where(layer: QgsVectorLayer, condition: str) -> list[Record]:
    """Each with its `place` in WGS 84, if it has one."""
    context = QgsProject.instance().transformContext()
    request = QgsFeatureRequest().setFilterExpression(condition).setDestinationCrs(WGS84, context)
    return [
        to_record(f) | ({"place": f.geometry().centroid().asPoint()} if f.hasGeometry() else {})
        for f in layer.getFeatures(request)
    ]


def frames_layer_for(record: Record) -> QgsVectorLayer | None:
    """For a record of the separate steps, the loaded layer that holds its frame."""
    if "frame_id" not in record:
        return None
    holders = {}
    for layer in QgsProject.instance().mapLayers().values():
        if has_fields(layer, "frame_id", "source") and not has_fields(layer, "class"):
            for frame in frames_where(layer, f"frame_id = {int(float(record['frame_id']))}"):
                if record.get("source", frame.get("source")) == frame.get("source"):
                    holders[frame.get("source"), frame.get("video_s")] = layer
    # With frames of several surveys loaded, a guess could show the wrong picture.
    return next(iter(holders.values())) if len(holders) == 1 else None


def outline_of(record: Record) -> str:
    if record.get("outline") or "x_min" not in record:
        return str(record.get("outline") or "")
    x0, y0, x1, y1 = (record[name] for name in ("x_min", "y_min", "x_max", "y_max"))
    return f"POLYGON(({x0} {y0}, {x1} {y0}, {x1} {y1}, {x0} {y1}, {x0} {y0}))"
