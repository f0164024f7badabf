import shutil
import time

import pytest
from qgis.core import QgsApplication, QgsProcessingContext, QgsProject, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QMainWindow
from road_asset_mapper.ui.window import WindowParts


class Interface:
    """The few things that the plugin asks of QGIS's window."""

    def __init__(self):
        self.window, self.canvas, self.actions = QMainWindow(), QgsMapCanvas(), set()
        self.window.setCentralWidget(self.canvas)
        self.window.resize(1100, 700)
        self.mainWindow, self.mapCanvas = lambda: self.window, lambda: self.canvas
        self.addDockWidget, self.removeDockWidget = (
            self.window.addDockWidget,
            self.window.removeDockWidget,
        )
        self.addToolBarIcon, self.removeToolBarIcon = self.actions.add, self.actions.discard

    def addPluginToMenu(self, menu, action):
        self.actions.add(action)

    def removePluginMenu(self, menu, action):
        self.actions.remove(action)


@pytest.fixture
def window():
    iface = Interface()
    parts = WindowParts(iface)
    iface.window.show()
    yield iface.canvas, parts
    parts.remove()
    assert not iface.actions
    iface.window.close()


def click_first_feature(canvas, parts, layer):
    parts.actions[1].trigger()
    QgsProject.instance().addMapLayer(layer)
    feature = next(layer.getFeatures())
    spot = feature.geometry().pointOnSurface().asPoint()
    canvas.setDestinationCrs(layer.crs())
    canvas.setLayers([layer])
    canvas.setExtent(feature.geometry().boundingBox().buffered(1e-4))
    QgsApplication.processEvents()
    pixel = canvas.getCoordinateTransform().transform(spot)
    QTest.mouseClick(
        canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(round(pixel.x()), round(pixel.y()))
    )
    return feature


def wait_while_reading(dock):
    deadline = time.monotonic() + 30
    while "Reading" in dock.notice.text() and time.monotonic() < deadline:
        QTest.qWait(30)


def assert_outlined_frame(dock):
    outline, _, picture = dock.frame.scene().items()
    assert (picture.pixmap().width(), picture.pixmap().height()) == (1280, 720)
    assert 5 < outline.polygon().boundingRect().width() <= 1280


@pytest.mark.parametrize("name", ["signs", "markings"])
def test_a_click_shows_the_frame_after_the_file_moved_and_the_video_went(
    window, inventory, tmp_path, name
):
    layer = QgsVectorLayer(f"{shutil.copy(inventory, tmp_path / 'moved ü.gpkg')}|layername={name}")
    source = layer.fields().indexOf("source")
    layer.dataProvider().changeAttributeValues(
        {f.id(): {source: "gone.mp4"} for f in layer.getFeatures()}
    )
    click_first_feature(*window, layer)
    dock = window[1].dock
    assert_outlined_frame(dock)
    assert dock.close_ups[0].isVisible()
    assert dock.attributes.findItems("gone.mp4", Qt.MatchFlag.MatchExactly, 1)


def test_layers_of_the_separate_steps_show_the_frame_from_the_footage(window, steps):
    click_first_feature(*window, QgsVectorLayer(steps["SIGNS"]))
    wait_while_reading(window[1].dock)
    assert_outlined_frame(window[1].dock)


def test_missing_footage_is_explained(window, steps, tmp_path):
    layer = QgsVectorLayer(shutil.copy(steps["SIGNS"], tmp_path))
    source = layer.fields().indexOf("source")
    layer.dataProvider().changeAttributeValues(
        {f.id(): {source: "gone.mp4"} for f in layer.getFeatures()}
    )
    click_first_feature(*window, layer)
    wait_while_reading(window[1].dock)
    assert "gone.mp4 does not exist" in window[1].dock.notice.text()


def test_the_footage_widget_takes_a_folder_in_the_dialog():
    from processing.gui.wrappers import WidgetWrapperFactory

    algorithm = QgsApplication.processingRegistry().algorithmById("roadassets:mapsurvey")
    wrapper = WidgetWrapperFactory.create_wrapper(algorithm.parameterDefinition("FRONT"), None)
    context = QgsProcessingContext()
    widget = wrapper.createWrappedWidget(context)
    wrapper.setParameterValue("E:/DCIM/100GOPRO", context)
    assert widget.line.text() == wrapper.parameterValue() == "E:/DCIM/100GOPRO"
