import configparser
import shutil

import pytest
from qgis.core import (
    QgsApplication,
    QgsExpression,
    QgsExpressionContext,
    QgsExpressionContextUtils,
    QgsProcessingContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLineEdit
from road_asset_mapper.core.common.locations import ROOT


def change_all(layer, name, value):
    index = layer.fields().indexOf(name)
    layer.dataProvider().changeAttributeValues(
        {f.id(): {index: value} for f in layer.getFeatures()}
    )


def assert_outlined_frame(desk):
    view = desk.viewer.frame_view
    assert (view.picture.pixmap().width(), view.picture.pixmap().height()) == (1280, 720)
    assert 5 < view.outline.boundingRect().width() <= 1280


@pytest.mark.parametrize("name", ["signs", "markings"])
def test_a_click_shows_the_frame_after_the_file_moved_and_the_video_went(
    desk, inventory, tmp_path, name
):
    layers = desk.load(shutil.copy(inventory, tmp_path / "moved ü.gpkg"), name, "frames")
    for layer in layers:
        change_all(layer, "source", "gone.mp4")
    desk.click_on(next(layers[0].getFeatures()))
    assert_outlined_frame(desk)
    assert desk.viewer.close_up.isVisible()
    assert desk.viewer.views.count() > 1
    assert desk.viewer.marker.view.numberOfVertices() > 3
    assert desk.dock.attributes.findItems("gone.mp4", Qt.MatchFlag.MatchExactly, 1)
    desk.press("2")
    assert "gone.mp4 does not exist" in desk.dock.notice.text()
    assert not desk.viewer.frame_view.picture.pixmap().isNull()


def test_layers_of_the_separate_steps_show_the_frame_from_the_footage(desk, steps):
    (signs,) = desk.load(steps["SIGNS"], "SIGNS")
    desk.click_on(next(signs.getFeatures()))
    desk.wait()
    assert_outlined_frame(desk)
    desk.press("C")
    assert "Map survey" in desk.dock.notice.text()


def test_a_click_on_the_track_shows_the_road_and_keys_step_along_it(desk, inventory):
    (track,) = desk.load(inventory, "track")
    desk.click_on(fix := track.getFeature(40))
    desk.wait()
    first = desk.viewer.frame
    assert abs(first["video_s"] - fix["video_s"]) < 0.3
    desk.press("Right", "Right", "Left")
    assert desk.viewer.frame["frame_id"] == first["frame_id"] + 1
    assert desk.viewer.is_footage


def test_the_map_tip_shows_a_picture_and_text_as_text_without_the_plugin(inventory, tmp_path):
    layer = QgsVectorLayer(f"{shutil.copy(inventory, tmp_path)}|layername=signs")
    change_all(layer, "rule", "<h1>&")
    context = QgsExpressionContext(QgsExpressionContextUtils.globalProjectLayerScopes(layer))
    context.setFeature(next(layer.getFeatures()))
    tip = QgsExpression.replaceExpressionText(layer.mapTipTemplate(), context)
    assert 'src="data:image/jpeg;base64,/9j/' in tip
    assert "&lt;h1>&amp;" in tip
    assert layer.editorWidgetSetup(layer.fields().indexOf("class")).type() == "ValueMap"


def test_the_plugin_claims_no_qgis_that_would_ignore_its_widgets():
    from pyplugin_installer.version_compare import isCompatible

    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt")
    limits = [metadata["general"][f"qgis{end}Version"] for end in ("Minimum", "Maximum")]
    claimed = [isCompatible(version, *limits) for version in ("3.40.0", "4.2.9", "4.4.0")]
    assert claimed == [True, True, False]


def test_the_footage_widget_takes_a_folder_in_the_dialog():
    from processing.gui.wrappers import WidgetWrapperFactory

    algorithm = QgsApplication.processingRegistry().algorithmById("roadassets:mapsurvey")
    wrapper = WidgetWrapperFactory.create_wrapper(algorithm.parameterDefinition("FRONT"), None)
    context = QgsProcessingContext()
    widget = wrapper.createWrappedWidget(context)
    wrapper.setParameterValue("E:/DCIM/100GOPRO", context)
    assert widget.findChild(QLineEdit).text() == wrapper.parameterValue() == "E:/DCIM/100GOPRO"
