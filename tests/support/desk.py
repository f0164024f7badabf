"""The plugin's dock in a window, worked with the mouse and keys as a reviewer would."""

import time

from qgis.core import QgsApplication, QgsProject, QgsRectangle, QgsVectorLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QPoint, QPointF, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QMainWindow


class Interface:
    """The few things that the plugin asks of QGIS's window."""

    def __init__(self):
        self.window, self.canvas, self.actions = QMainWindow(), QgsMapCanvas(), set()
        self.window.setCentralWidget(self.canvas)
        self.window.resize(1300, 1000)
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


class Desk:
    def __init__(self):
        from road_asset_mapper.ui.window import WindowParts  # late, so that its load can be timed

        self.iface = Interface()
        self.parts, self.canvas = WindowParts(self.iface), self.iface.canvas
        self.iface.window.show()
        self.parts.actions[1].trigger()
        self.dock, self.session = self.parts.review.dock, self.parts.review.session
        self.viewer = self.dock.viewer
        self.iface.window.resizeDocks([self.dock], [640], Qt.Orientation.Horizontal)

    @property
    def record(self):
        return self.session.record

    def close(self):
        self.parts.remove()
        assert not self.iface.actions
        QgsProject.instance().clear()
        self.iface.window.close()

    def load(self, path, *names):
        layers = [QgsVectorLayer(f"{path}|layername={name}", name) for name in names]
        QgsProject.instance().addMapLayers(layers)
        self.canvas.setDestinationCrs(layers[0].crs())
        self.canvas.setLayers(layers)
        return layers

    def click(self, point):
        reach = 1e-4 if self.canvas.mapSettings().destinationCrs().isGeographic() else 10
        self.canvas.setExtent(QgsRectangle(point, point).buffered(reach))
        QgsApplication.processEvents()
        pixel = self.canvas.getCoordinateTransform().transform(point)
        at = QPoint(round(pixel.x()), round(pixel.y()))
        QTest.mouseClick(self.canvas.viewport(), Qt.MouseButton.LeftButton, pos=at)

    def click_on(self, feature):
        self.click(feature.geometry().pointOnSurface().asPoint())

    def press(self, *keys):
        for key in keys:
            *held, name = key.split("+")
            modifier = getattr(Qt.KeyboardModifier, f"{''.join(held) or 'No'}Modifier")
            QTest.keyClick(
                self.iface.window.focusWidget(), getattr(Qt.Key, f"Key_{name}"), modifier
            )
            self.wait()

    def type(self, field, text):
        field = field.lineEdit() if hasattr(field, "lineEdit") else field
        field.setFocus()
        field.setText(text)
        self.press("Return")

    def drag(self, x_min, y_min, x_max, y_max):
        view = self.viewer.frame_view
        view.fitInView(x_min - 30, y_min - 30, x_max - x_min + 60, y_max - y_min + 60)
        start, end = (
            view.mapFromScene(QPointF(x_min, y_min)),
            view.mapFromScene(QPointF(x_max, y_max)),
        )
        QTest.mousePress(view.viewport(), Qt.MouseButton.LeftButton, pos=start)
        QTest.mouseRelease(view.viewport(), Qt.MouseButton.LeftButton, pos=end)

    def wait(self):
        deadline = time.monotonic() + 60
        while self.dock.notice.text().endswith("…") and time.monotonic() < deadline:
            QTest.qWait(20)
