"""Marks text that users see for translation."""

from qgis.PyQt.QtCore import QCoreApplication


def tr(text: str) -> str:
    return str(QCoreApplication.translate("RoadAssetMapper", text))
