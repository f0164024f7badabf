"""Marks text that users see for translation, and loads the translation if there is one."""

from __future__ import annotations

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QCoreApplication, QLocale, QTranslator

from ..core.common.locations import RESOURCES


def tr(text: str) -> str:
    # This is the context under which pylupdate files the texts of a plain function.
    return str(QCoreApplication.translate("@default", text))


def install_translation() -> QTranslator:
    """It stays in force for as long as the caller keeps it."""
    translator = QTranslator()
    if translator.load(QLocale(QgsApplication.locale()), "texts", "_", str(RESOURCES / "i18n")):
        QCoreApplication.installTranslator(translator)
    return translator
