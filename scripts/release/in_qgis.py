"""Runs inside QGIS for check_installs.py: the life of the plugin, as a user would live it."""

import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import QgsApplication, QgsProject, QgsSettings
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDialog, QDockWidget, QMessageBox

NAME, FOLDER = "road_asset_mapper", Path(os.environ["CHECK_FOLDER"])
problems: list[str] = []


def step(text: str) -> None:
    print(f"  {text}", file=sys.__stderr__, flush=True)


def wait_for(what: str, found: Callable[[], Any], seconds: float = 900) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := found()):
        if problems or time.monotonic() > deadline:
            raise TimeoutError(what)
        QTest.qWait(100)
    step(what)
    return result


def shown(title: str) -> Any:
    dialogs = (
        w for w in QApplication.topLevelWidgets() if isinstance(w, QDialog) and w.isVisible()
    )
    return next((dialog for dialog in dialogs if title in dialog.windowTitle()), None)


def menu(title: str) -> None:
    (submenu,) = (a for a in utils.iface.pluginMenu().actions() if "Road Asset" in a.text())
    next(action for action in submenu.menu().actions() if title in action.text()).trigger()


def install(archive: str) -> None:
    import pyplugin_installer

    pyplugin_installer.instance().installFromZipFile(str(FOLDER / archive))
    wait_for(f"installed {archive}", lambda: NAME in utils.plugins, 20)


def click_a_sign() -> None:
    signs, canvas = QgsProject.instance().mapLayersByName("signs")[0], utils.iface.mapCanvas()
    sign = max(
        signs.getFeatures("class != 'traffic_light'"), key=lambda feature: bool(feature["legend"])
    )
    menu("Review assets")
    utils.iface.mainWindow().findChild(QDockWidget, "Browser").hide()
    utils.iface.messageBar().clearWidgets()
    QTest.qWait(500)
    canvas.setCenter(sign.geometry().asPoint())
    canvas.zoomScale(450)
    QTest.qWait(500)
    pixel = canvas.getCoordinateTransform().transform(sign.geometry().asPoint())
    QTest.mouseClick(
        canvas.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(round(pixel.x()), round(pixel.y()))
    )
    view = utils.plugins[NAME].window.review.dock.viewer.frame_view
    wait_for("clicked a sign and saw its frame", lambda: view.picture.pixmap().width() > 1000, 5)


def life() -> None:
    install("plugin.zip")
    menu("Engine")
    dialog = wait_for("opened the engine's dialog", lambda: shown("engine"), 5)
    dialog.set_up_button.click()
    wait_for("set up the engine", dialog.set_up_button.isEnabled)
    dialog.diagnose()
    wait_for("read its diagnostics", lambda: "openvino==" in dialog.report.toPlainText(), 0)
    dialog.close()
    menu("Try a sample")
    dialog = wait_for("rendered the sample", lambda: shown("Map Survey") or shown("Map survey"))
    QTest.qWait(300)
    dialog.grab().save(str(FOLDER / "dialog.png"))
    dialog.runButton().click()
    wait_for("mapped it", lambda: QgsProject.instance().mapLayersByName("signs"))
    dialog.close()
    click_a_sign()
    QTest.qWait(1500)
    utils.iface.mainWindow().grab().save(str(FOLDER / "window.png"))
    registry = QgsApplication.processingRegistry()
    utils.unloadPlugin(NAME)
    wait_for("disabled", lambda: not registry.providerById("roadassets"), 5)
    began = time.perf_counter()
    wait_for("enabled", lambda: utils.loadPlugin(NAME) and utils.startPlugin(NAME), 0)
    step(f"which took {(time.perf_counter() - began) * 1000:.0f} ms")
    install("upgrade.zip")
    wait_for("upgraded", lambda: utils.pluginMetadata(NAME, "version") == "99.0", 5)
    click_a_sign()
    sys.modules["pyplugin_installer"].instance().uninstallPlugin(NAME, quiet=True)
    gone = Path(QgsApplication.qgisSettingsDirPath()) / "python" / "plugins" / NAME
    wait_for(
        "uninstalled", lambda: not gone.exists() and not registry.providerById("roadassets"), 5
    )
    running = subprocess.run(["pgrep", "-f", "bridge/launch.py", "-P", str(os.getpid())])
    wait_for("nothing is left running", lambda: running.returncode, 0)


def main() -> None:
    QgsSettings().setValue("PythonPlugins/watchDog", False)
    sys.excepthook = lambda *error: problems.append("".join(traceback.format_exception(*error)))
    QMessageBox.information = lambda *arguments: step(f"QGIS said: {arguments[2]}")
    utils.iface.mainWindow().resize(1400, 880)
    try:
        life()
    except Exception:
        problems.append(traceback.format_exc())
        QApplication.primaryScreen().grabWindow(0).save(str(FOLDER / "window.png"))
    step("\n".join(problems) or "no error")
    os._exit(bool(problems))


QTimer.singleShot(500, main)
