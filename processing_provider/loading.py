"""Puts results into the project, styled and linked."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProject,
    QgsRelation,
    QgsRelationContext,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtXml import QDomDocument

from ..core.common.inventory.structure import RELATIONS
from ..core.common.inventory.styles import style_for

# From the top of the layer tree down.
INVENTORY_LAYERS = (
    "signs",
    "supports",
    "unlocated",
    "markings",
    "lines",
    "frames",
    "track",
    "detections",
)


class _Finisher(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def postProcessLayer(self, layer: Any, context: QgsProcessingContext, feedback: Any) -> None:
        if style := style_for(self._name):
            document = QDomDocument()
            document.setContent(style)
            layer.importNamedStyle(document)
        if context.project():
            _refresh_earlier(layer, context.project())
            _relate(context.project())


# QGIS loses a post-processor's Python half unless Python holds on to it.
_finishers: list[_Finisher] = []


def style_on_completion(context: QgsProcessingContext, destination: str, name: str) -> None:
    if context.willLoadLayerOnCompletion(destination):
        _finishers[:] = [f for f in _finishers if not sip.isdeleted(f)] + [_Finisher(name)]
        context.layerToLoadOnCompletionDetails(destination).setPostProcessor(_finishers[-1])


def layer_address(inventory: Path, name: str) -> str:
    return f"{inventory}|layername={name}"


def load_on_completion(context: QgsProcessingContext, inventory: Path) -> None:
    for position, name in enumerate(reversed(INVENTORY_LAYERS)):
        hint = QgsProcessingUtils.LayerHint.Vector
        details = QgsProcessingContext.LayerDetails(name, context.project(), name.upper(), hint)
        details.forceName, details.groupName, details.layerSortKey = True, inventory.stem, position
        context.addLayerToLoadOnCompletion(layer_address(inventory, name), details)
        style_on_completion(context, layer_address(inventory, name), name)


def _refresh_earlier(layer: Any, project: QgsProject) -> None:
    """Layers that were loaded from the file before it was written again show its new content."""
    for other in project.mapLayers().values():
        if other is not layer and other.source() == layer.source():
            other.reload()
            other.triggerRepaint()


def _relate(project: QgsProject) -> None:
    """Link the loaded layers of each inventory, so that forms list an asset's detections."""
    layers = {
        layer.source(): layer
        for layer in project.mapLayers().values()
        if isinstance(layer, QgsVectorLayer)
    }
    for source, parent in layers.items():
        file, _, name = source.partition("|layername=")
        for one, many, key in RELATIONS:
            child = layers.get(layer_address(Path(file), many))
            if name == one and child is not None:
                relation = QgsRelation(QgsRelationContext(project))
                relation.setId(f"{parent.id()}_{many}")
                relation.setName(many.capitalize())
                relation.setReferencedLayer(parent.id())
                relation.setReferencingLayer(child.id())
                relation.addFieldPair(key, key)
                if relation.isValid():
                    project.relationManager().addRelation(relation)
