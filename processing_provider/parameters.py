"""Parameters that several algorithms share."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingOutputNumber,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ..bridge.translation import tr
from ..core.common.classes import MARKING, SIGN
from ..core.common.schema import Layout

# Text parameters with a widget of ours. A file parameter would refuse either files or folders.
# QGIS 4.4 no longer reads the widget's class from the metadata, and until 4.4 its widget registry
# loses a Python widget's methods. That is why metadata.txt stops at 4.2.
PATH_WIDGET, CAMERA_WIDGET = "path", "camera"
_WRAPPER = __name__.replace("processing_provider.parameters", "ui.parameter_widgets.ChooserWrapper")
_SOURCE_TYPES = {
    None: Qgis.ProcessingSourceType.Vector,
    "Point": Qgis.ProcessingSourceType.VectorPoint,
    "LineString": Qgis.ProcessingSourceType.VectorLine,
    "Polygon": Qgis.ProcessingSourceType.VectorPolygon,
}


def advanced(parameter: Any) -> Any:
    parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def helped(parameter: Any, text: str) -> Any:
    parameter.setHelp(text)
    return parameter


def file_or_folder(
    name: str, title: str, text: str, optional: bool = True, widget: str = PATH_WIDGET
) -> Any:
    parameter = QgsProcessingParameterString(name, title, optional=optional)
    parameter.setMetadata({"widget_wrapper": {"class": _WRAPPER, "kind": widget}})
    return helped(parameter, text)


def footage(name: str, title: str, optional: bool = True) -> Any:
    text = tr("A video, a folder of videos (subfolders too) or a folder of geotagged photos.")
    return file_or_folder(name, title, text, optional)


def camera(name: str, title: str) -> Any:
    text = tr(
        "A preset, a JSON file, or values such as hfov_deg=90; height_m=1.3. What is not given "
        "is read from the footage or estimated."
    )
    return file_or_folder(name, title, text, widget=CAMERA_WIDGET)


def gps_inputs() -> list[Any]:
    log = tr(
        "A GPX, NMEA, FIT, CSV or JSON log, or a folder of logs. Leave it empty if the footage "
        "has its own GPS, or a log with the same name beside it."
    )
    offset = tr("Added to the camera's clock to get the GPS log's. Time zones are found unasked.")
    return [
        file_or_folder("GPS", tr("GPS log"), log),
        advanced(
            source("GPS_LAYER", tr("GPS log as a point layer with a time field"), optional=True)
        ),
        advanced(helped(number("TIME_OFFSET", tr("Time offset (s)"), 0), offset)),
    ]


def models() -> list[Any]:
    text = tr("Your own Ultralytics model (.onnx or .pt). Leave it empty for the shipped one.")
    return [
        advanced(helped(QgsProcessingParameterFile(name, title, optional=True), text))
        for name, title in (
            ("SIGN_MODEL", tr("Sign model")),
            ("MARKING_MODEL", tr("Marking model")),
        )
    ] + [type_model()]


def type_model() -> Any:
    text = tr("From Train sign types. Leave it empty for the shipped one.")
    parameter = QgsProcessingParameterFile("TYPE_MODEL", tr("Type model"), optional=True)
    return advanced(helped(parameter, text))


def country() -> Any:
    text = tr("Two letters, such as IT, DE, FR or US. Gives national codes and units.")
    return helped(QgsProcessingParameterString("COUNTRY", tr("Country"), optional=True), text)


def country_and_catalogue() -> list[Any]:
    own = QgsProcessingParameterFile("CATALOGUE", tr("Your own catalogue"), optional=True)
    return [country(), advanced(helped(own, tr("A CSV file whose rows add to the shipped types.")))]


def scheduler() -> Any:
    text = tr("Such as tcp://127.0.0.1:8786. Its workers must see the footage at the same paths.")
    parameter = QgsProcessingParameterString("SCHEDULER", tr("Dask scheduler"), optional=True)
    return advanced(helped(parameter, text))


def inventory(name: str = "INVENTORY", title: str = "") -> Any:
    text = tr("The GeoPackage that Map survey wrote.")
    return file_or_folder(name, title or tr("Inventory"), text, optional=False)


def field(name: str, title: str, layer: str, optional: bool = True, several: bool = False) -> Any:
    return QgsProcessingParameterField(
        name, title, parentLayerParameterName=layer, allowMultiple=several, optional=optional
    )


def numbers(titles: dict[str, str]) -> list[Any]:
    return [QgsProcessingOutputNumber(name, title) for name, title in titles.items()]


def spacing(name: str, title: str) -> Any:
    text = tr("Leave it empty for 3 to 8 m, on key frames where possible, and for every photo.")
    return helped(number(name, title, None, 0.1, 1000), text)


def number(
    name: str,
    title: str,
    default: float | None,
    lowest: float = -2e9,
    highest: float = 2e9,
    whole: bool = False,
) -> Any:
    kind = Qgis.ProcessingNumberParameterType
    parameter = QgsProcessingParameterNumber(
        name,
        title,
        kind.Integer if whole else kind.Double,
        default,
        default is None,
        lowest,
        highest,
    )
    parameter.setMetadata({"widget_wrapper": {"decimals": 2}})
    return parameter


def choice(name: str, title: str, options: list[str]) -> Any:
    return QgsProcessingParameterEnum(
        name, title, options, defaultValue=options[0], usesStaticStrings=True
    )


def kind() -> Any:
    return choice("KIND", tr("Kind of asset"), [SIGN, MARKING])


def dataset(optional: bool = False) -> Any:
    text = tr("A folder in YOLO layout, or its data.yaml.")
    return file_or_folder("DATASET", tr("Labelled dataset"), text, optional)


def source(name: str, title: str, optional: bool = False) -> Any:
    return QgsProcessingParameterFeatureSource(
        name, title, [_SOURCE_TYPES[None]], optional=optional
    )


def sink(name: str, title: str, layout: Layout, usual: bool = True) -> Any:
    parameter = QgsProcessingParameterFeatureSink(
        name, title, _SOURCE_TYPES[layout.geometry], optional=True, createByDefault=usual
    )
    return helped(parameter, layout.meaning)


def file_output(name: str, title: str, file_filter: str, usual: bool = True) -> Any:
    return QgsProcessingParameterFileDestination(
        name, title, file_filter, optional=True, createByDefault=usual
    )
