"""The list of algorithms."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..core.locations import RESOURCES
from .detect_assets import DetectAssets
from .evaluate import Evaluate
from .export_dataset import ExportDataset
from .georeference import Georeference
from .import_telemetry import ImportTelemetry
from .map_survey import MapSurvey
from .sample_frames import SampleFrames
from .synthesize import Synthesize
from .train import Train
from .update_inventory import UpdateInventory

ALGORITHMS = (
    *(MapSurvey, UpdateInventory),
    *(ImportTelemetry, SampleFrames, DetectAssets, Georeference),
    *(ExportDataset, Synthesize, Train, Evaluate),
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "roadassets"

    def name(self) -> str:
        return "Road Asset Mapper"

    def icon(self) -> QIcon:
        return QIcon(str(RESOURCES / "icon.svg"))

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
