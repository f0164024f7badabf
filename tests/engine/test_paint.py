"""The shipped models on paint: its text, and a picture's own horizon."""

import numpy as np
import pytest
import shapely
from road_asset_mapper.core.base.video.photos import read_photo
from road_asset_mapper.core.survey.camera.mount import Mount
from road_asset_mapper.core.survey.describing.painted_text import read_paint
from road_asset_mapper.core.survey.describing.views import View
from road_asset_mapper.core.survey.recognition.close_ups import close_up
from road_asset_mapper.core.survey.recognition.horizon import HorizonFinder
from road_asset_mapper.core.survey.recognition.markings import MarkingFinder
from road_asset_mapper.core.training.rendering.drive import front_camera
from road_asset_mapper.core.training.rendering.painter import Painter
from road_asset_mapper.core.training.rendering.world import build_world
from road_asset_mapper.core.training.synthesis.lettering import fitted, lettering
from road_asset_mapper.core.training.synthesis.marking_shapes import Marking

CAMERA = front_camera(1280)


def picture_of(text, turn_deg=0):
    world = build_world(4, 60, empty=True)
    paint = fitted(lettering(text), -1.1, -1.3, 2.2, 2.6)
    marking = Marking("other", paint, paint.convex_hull, paint.convex_hull)
    world.markings.append(marking.moved(*world.place(17), world.heading_at(17) + turn_deg))
    return Painter(world, CAMERA)(world.place(10), world.heading_at(10))


def legend_of(picture, found, kind):
    outline, jpeg = close_up(picture, found.outline, is_sign=False)
    view = View(jpeg, shapely.get_coordinates(shapely.from_wkt(outline)))
    return read_paint([view, view], kind)


@pytest.mark.parametrize(("text", "kind"), [("30", "number"), ("TAXI", "word")])
def test_painted_text_is_found_typed_and_read(text, kind):
    (found,) = MarkingFinder()(picture := picture_of(text), CAMERA)
    assert (found.asset_class, found.sign_type) == ("other", kind)
    assert legend_of(picture, found, kind) == {"legend": text, "type": kind}


def test_a_word_for_the_oncoming_traffic_is_read():
    (found,) = MarkingFinder()(picture := picture_of("BUS", turn_deg=180), CAMERA)
    assert legend_of(picture, found, "word")["legend"] == "BUS"


@pytest.mark.parametrize("top_px", [0, 150])
def test_real_frames_give_their_own_horizon_however_they_are_cut(real_data, top_px):
    frames = sorted((real_data / "markings/us_dashcam_val/images/val").iterdir())[::10]
    finder = HorizonFinder()
    rows = [top_px + finder(read_photo(frame)[top_px:]) * (600 - top_px) for frame in frames]
    assert np.median(rows) == pytest.approx(268, abs=21)  # 3.8° down, give or take 2.5°


def test_only_an_unknown_pitch_is_taken_from_the_horizon():
    finder, picture = HorizonFinder(), picture_of("30")
    assert finder.aimed(picture, CAMERA.lens, Mount(pitch_deg=9)).pitch_deg == 9
    assert -10 < finder.aimed(picture, CAMERA.lens, Mount()).pitch_deg < 5
