"""The list of algorithms."""

from __future__ import annotations

from qgis.core import QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..core.common.locations import RESOURCES
from .assess_accuracy import AssessAccuracy
from .attach_to_roads import AttachToRoads
from .describe_assets import DescribeAssets
from .detect_assets import DetectAssets
from .evaluate import Evaluate
from .export_dataset import ExportDataset
from .export_osm import ExportOsm
from .find_own_types import FindOwnTypes
from .georeference import Georeference
from .hand_over import HandOver
from .import_telemetry import ImportTelemetry
from .map_parking import MapParking
from .map_survey import MapSurvey
from .sample_frames import SampleFrames
from .sample_segments import SampleSegments
from .speed_limits import SpeedLimits
from .survey_summary import SurveySummary
from .synthesize import Synthesize
from .train import Train
from .train_types import TrainTypes
from .update_inventory import UpdateInventory

ALGORITHMS = (
    *(MapSurvey, UpdateInventory),
    *(ImportTelemetry, SampleFrames, DetectAssets, Georeference),
    *(SampleSegments, AssessAccuracy, AttachToRoads, SurveySummary, HandOver),
    *(DescribeAssets, SpeedLimits, ExportOsm, FindOwnTypes, MapParking),
    *(ExportDataset, Synthesize, Train, TrainTypes, Evaluate),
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
        for path in sorted((RESOURCES / "models").glob("*.model3")):
            model = QgsProcessingModelAlgorithm()
            model.fromFile(str(path))
            self.addAlgorithm(model)
