import csv
from itertools import combinations

import cv2
import numpy as np
import pytest
from road_asset_mapper.core.common.classes import SIGN_CLASSES
from road_asset_mapper.core.common.locations import ROOT
from road_asset_mapper.core.training.synthesis.panels import (
    arrange,
    boards,
    draw_panel,
    draw_signal_head,
    draw_support,
    fonts,
    markers,
    orders,
    supports,
)
from road_asset_mapper.core.training.synthesis.sign_faces import Face

BOX_OPACITY = 110


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_panels_are_cut_premultiplied_and_of_catalogued_types(rng):
    with (ROOT / "resources" / "catalogue.csv").open(encoding="utf-8") as file:
        catalogued = {row["type"] for row in csv.DictReader(file)}
    faces = [draw_panel(rng, []) for _ in range(400)]
    for face in faces:
        opacity = face.picture[..., 3]
        assert face.asset_class in SIGN_CLASSES
        assert face.sign_type in catalogued
        assert 160 <= max(opacity.shape) <= 320
        assert cv2.boundingRect(opacity.copy()) == (0, 0, *opacity.shape[::-1])
        assert (face.picture[..., :3].max(axis=-1) <= opacity).all()
        assert np.ptp(face.picture[opacity == 255], axis=0).max() > 80, "nothing is written on it"
    aspects = [face.picture.shape[1] / len(face.picture) for face in faces]
    assert min(aspects) < 0.5
    assert max(aspects) > 5
    assert len({face.sign_type for face in faces}) > 25


@pytest.mark.parametrize("draw", [draw_panel, draw_signal_head])
def test_a_seed_gives_the_same_face(draw):
    first = draw(np.random.default_rng(3))
    second = draw(np.random.default_rng(3))
    assert np.array_equal(first.picture, second.picture)


def test_panels_need_no_installed_font(rng, monkeypatch):
    monkeypatch.setattr(fonts, "HIGHWAY_FONTS", ["absent.ttf"])
    monkeypatch.setattr(fonts, "GENERAL_FONTS", ["absent.ttf"])
    assert fonts.choose_typeface(rng).file_name == fonts.BUILT_IN
    assert all(draw_panel(rng).picture.any() for _ in range(60))


def test_a_missing_letter_is_not_drawn_as_a_box():
    typeface = fonts.Typeface(fonts.BUILT_IN)
    assert typeface.covers("Main St 5")
    assert np.array_equal(typeface.render("A道")[0], typeface.render("A")[0])


def test_boards_show_their_insets(rng):
    magenta = (255, 0, 255, 255)
    inset = Face("danger", np.full((40, 40, 4), magenta, np.uint8))
    pictures = [boards.notice_board(rng, [inset]).picture for _ in range(30)]
    assert any((picture == magenta).all(axis=-1).sum() > 400 for picture in pictures)


def test_a_one_way_arrow_points_as_its_type_says(rng):
    for _ in range(30):
        face = orders.one_way_bar(rng)
        # The head is the tallest white part inside the rim.
        white = (face.picture[14:-14, 14:-14, :3].min(axis=-1) > 170).sum(axis=0)
        assert (white.argmax() < len(white) / 2) == face.sign_type.endswith("left")


def test_a_chevron_points_as_its_type_says(rng):
    for _ in range(30):
        face = markers.chevrons(rng)
        picture = face.picture[..., :3].astype(int)
        middle = len(picture) // 2
        ink = np.abs(picture - picture[middle // 2, 1]).max(axis=-1) > 80
        tip_px = np.flatnonzero(ink[middle, 2:-2]).mean()
        tail_px = np.flatnonzero(ink[middle // 3, 2:-2]).mean()
        assert (tip_px < tail_px) == face.sign_type.endswith("left")


def test_signal_heads_are_solid_and_glow_at_night(rng):
    glowing = 0
    for _ in range(40):
        face = draw_signal_head(rng, night=True)
        opacity = face.picture[..., 3]
        solid = opacity > BOX_OPACITY
        assert face.asset_class == "traffic_light"
        assert np.mean(opacity[solid] == 255) > 0.85
        glowing += face.picture[..., :3].max() > 240 and face.picture[~solid, :3].max() > 30
    assert glowing > 20


def test_housings_are_darker_at_night(rng):
    def typical_level(night):
        pictures = [draw_signal_head(rng, night).picture for _ in range(20)]
        return np.median([np.median(p[p[..., 3] == 255, :3]) for p in pictures])

    assert typical_level(True) < typical_level(False) / 2


@pytest.mark.parametrize("kind", supports.KINDS)
def test_a_support_reaches_its_sign(rng, kind):
    scene = np.full((200, 200, 3), 255, np.uint8)
    assert draw_support(rng, scene, (80, 60, 120, 100), np.eye(4), kind) == kind
    drawn = (scene < 255).any(axis=-1)
    behind = drawn[60:100, 80:120].sum()
    assert (0 < behind < drawn.sum()) == (kind != "nothing")


def test_an_unknown_support_is_refused(rng):
    with pytest.raises(ValueError, match="Unknown support"):
        draw_support(rng, np.zeros((9, 9, 3), np.uint8), (1, 1, 5, 5), np.eye(4), "balloon")


def test_arranged_panels_keep_their_shapes_and_nearly_touch(rng):
    for _ in range(200):
        aspects = rng.choice([0.3, 0.7, 1, 2, 3, 6], rng.integers(1, 7))
        boxes = arrange(rng, aspects, 50)
        sizes = boxes[:, 2:] - boxes[:, :2]
        assert sizes[:, 0] / sizes[:, 1] == pytest.approx(aspects)
        assert sizes[0].max() == pytest.approx(50)
        assert boxes[:, :2].min(axis=0) == pytest.approx([0, 0])
        for first, second in combinations(range(len(boxes)), 2):
            gap_px = max(boxes[second, :2] - boxes[first, 2:])
            assert gap_px >= -1e-9
            if second == first + 1:
                assert gap_px <= 0.2 * sizes[first].max()


@pytest.mark.parametrize("aspects", [[], [1, 0]])
def test_an_impossible_assembly_is_refused(rng, aspects):
    with pytest.raises(ValueError, match="at least one panel"):
        arrange(rng, aspects, 50)
