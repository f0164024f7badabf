"""Catalogue, legends, rules, speed limits and condition screening."""

import json
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import shapely
from inventories import execute, rows, survey
from road_asset_mapper.core.base.geodesy import Plane
from road_asset_mapper.core.base.tables import Table
from road_asset_mapper.core.base.video.photos import to_jpeg
from road_asset_mapper.core.common.catalogue import Catalogue, open_catalogue
from road_asset_mapper.core.common.classes import SIGN_CLASSES
from road_asset_mapper.core.common.errors import UserError
from road_asset_mapper.core.common.inventory.opening import writing
from road_asset_mapper.core.common.locations import CROP_MODEL
from road_asset_mapper.core.common.schema import FRAMES, SIGNS
from road_asset_mapper.core.products.handover.osm import write_osm
from road_asset_mapper.core.products.speed_limits.stretches import speed_limits
from road_asset_mapper.core.survey.describing import condition
from road_asset_mapper.core.survey.describing.legends import parse_legend, read_legend, read_plates
from road_asset_mapper.core.survey.describing.meaning import read_sign
from road_asset_mapper.core.survey.describing.own_types import LEAST_LIKENESS, likeness
from road_asset_mapper.core.survey.describing.plates import link_plates
from road_asset_mapper.core.survey.describing.views import View
from road_asset_mapper.core.survey.recognition.boxes import corners
from road_asset_mapper.core.survey.recognition.runtime import Network

LIMIT = "regulatory--maximum-speed-limit-"
PLANE = Plane(np.array([[11.0, 44.0]]))


def roundel(text="", plate="", tilt_deg=0, change=lambda picture: picture):
    """A red-ringed sign of 80 px on a post, as a close-up holds it."""
    picture = np.full((230, 140, 3), (170, 160, 150), np.uint8)
    foot = (round(70 + 170 * np.tan(np.radians(tilt_deg))), 230)
    cv2.line(picture, (70, 60), foot, (70, 70, 70), 7, cv2.LINE_AA)
    cv2.circle(picture, (70, 60), 40, (35, 30, 195), -1, cv2.LINE_AA)
    cv2.circle(picture, (70, 60), 31, (225, 225, 225), -1, cv2.LINE_AA)
    if plate:
        cv2.rectangle(picture, (25, 104), (115, 136), (225, 225, 225), -1)
    for words, y in ((text, 68), (plate, 128)):
        width = cv2.getTextSize(words, 0, 0.7, 2)[0][0]
        cv2.putText(picture, words, (70 - width // 2, y), 0, 0.7, (20, 20, 20), 2, cv2.LINE_AA)
    changed = np.clip(change(picture), 0, 255).astype(np.uint8)
    return View(to_jpeg(changed), corners(np.array([30.0, 20, 110, 100])), upright_deg=0)


def signs(country, *listed):
    """Each is x, y, facing, type and further fields."""
    rows = []
    for number, (x, y, facing, name, *further) in enumerate(listed, 1):
        point = shapely.Point(PLANE.to_degrees(np.array([[x, y]]))[0])
        row = {"geometry": point, "asset_id": number, "support_id": round(x * 1000 + y)}
        row |= {"facing": facing, "type": name, "height_m": 9 - number, "review": "unreviewed"}
        row |= {"legend": name.rpartition("-")[2] * name[-1].isdigit(), **dict(*further)}
        rows.append(row | Catalogue(country).meaning(row))
    return Table.from_rows(SIGNS, rows)


def test_the_catalogue_knows_every_type_that_the_model_names():
    types, entries = json.loads(Network(CROP_MODEL).metadata["types"]), Catalogue().entries
    assert len(types) >= 300
    assert set(types) <= set(entries)
    assert {entry["class"] for entry in entries.values()} <= set(SIGN_CLASSES)


@pytest.mark.parametrize(
    ("country", "code", "said", "tag"),
    [
        ("", None, "50", "50"),
        ("italy", "II.50", "50 km/h", "50"),
        ("us", "R2-1", "50 mph", "50 mph"),
    ],
)
def test_a_country_sets_code_and_units(country, code, said, tag):
    meaning = open_catalogue(country, None).meaning(
        {"type": f"{LIMIT}50", "legend": "50", "facing": 225}
    )
    assert meaning["rule"] == f"Traffic heading north-east may not exceed {said}."
    assert (meaning["code"], meaning["rule_value"], meaning["applies_to"]) == (code, tag, 45)


def test_a_country_narrows_the_types():
    assert (
        Catalogue("DE").plausibility(f"{LIMIT}65")
        < 0.1
        < Catalogue("US").plausibility(f"{LIMIT}65")
    )


def test_a_catalogue_saved_by_a_spreadsheet_adds_to_ours(tmp_path):
    own = tmp_path / "own.csv"
    own.write_text("Our signs\n\nType;Name;ES\nregulatory--stop;;R-2\nmoose;Elk;\n", "utf-8-sig")
    catalogue = open_catalogue("es", own)
    stop = catalogue.meaning({"type": "regulatory--stop"})
    assert (stop["name"], stop["code"], catalogue.meaning({"type": "moose"})["name"]) == (
        "Stop",
        "R-2",
        "Elk",
    )
    with pytest.raises(UserError, match="two letters"):
        open_catalogue("Atlantis", None)


@pytest.mark.parametrize(
    ("text", "kind", "legend"),
    [
        ("3,5t", "weight", "3.5 t"),
        ("35t", "weight", ""),  # a lost comma
        ("3.8 m", "size", "3.8 m"),
        ("38m", "size", ""),
        ("12'-6\"", "size", "12'6\""),
        ("7,5t", "size", ""),
        ("ZONE 3O", "speed", "30"),
        ("33", "speed", ""),
        ("à 150 m", "distance", "150 m"),
        ("30 50", "speed", ""),
    ],
)
def test_a_legend_must_be_one_that_the_type_allows(text, kind, legend):
    assert parse_legend(text, kind) == legend


def test_legends_and_plates_are_read_and_voted():
    view = roundel("7,5t", "RAPPEL")
    assert read_legend([roundel("2,5t"), view, view], "weight") == "7.5 t"
    assert read_legend([roundel("2,5t"), view], "weight") == ""
    assert read_plates([view, view]) == "RAPPEL"
    assert read_plates([view, roundel("7,5t")]) == read_plates([roundel("50")]) == ""


def test_screening_follows_fading_and_not_exposure_or_shade():
    def colour(change):
        return condition.screen_sign([roundel(change=change)], "prohibition")["scr_colour"]

    faded = [colour(lambda p, s=share: p * (1 - s) + 225 * s) for share in (0, 0.15, 0.3, 0.5, 0.7)]
    assert (np.diff(faded) < -0.05).all()
    shade = np.where(np.arange(140) < 70, 0.45, 1)[:, None]
    for change in (lambda p: p * 0.5, lambda p: p * 1.15, lambda p: p * shade):
        assert colour(change) == pytest.approx(faded[0], abs=0.05)
    assert np.isnan(colour(lambda p: p.mean(axis=2, keepdims=True).repeat(3, 2)))


def test_screening_finds_a_leaning_post_and_leaves_in_front():
    def overgrown(picture):
        return cv2.rectangle(picture, (20, 10), (66, 105), (40, 110, 50), -1)

    plain, leaning, hidden = (
        condition.screen_sign([view], "prohibition")
        for view in (roundel(), roundel(tilt_deg=-12), roundel(change=overgrown))
    )
    assert (plain["scr_lean"], leaning["scr_lean"]) == pytest.approx((0, 12), abs=2)
    assert (plain["scr_clear"], hidden["scr_clear"]) == pytest.approx((1, 0.55), abs=0.13)
    assert plain["screening"] > 0.85 > 0.7 > max(leaning["screening"], hidden["screening"])


def test_screening_follows_the_wear_of_paint():
    wear, scores = np.random.default_rng(0).random((40, 120, 1)), []
    for share, gain in ((0, 1), (0, 0.5), (0.2, 1), (0.5, 1), (0.8, 1)):
        picture = np.full((100, 180, 3), 85.0)
        picture[30:70, 30:150] = np.where(wear < share, 95, 210)
        view = View(
            to_jpeg((picture * gain).astype(np.uint8)), corners(np.array([30.0, 30, 149, 69]))
        )
        scores.append(condition.paint_left(view))
    assert scores[0] == pytest.approx(scores[1], abs=0.03)
    assert (np.diff(scores[1:]) < -0.05).all()


def test_speed_limits_hold_from_a_facing_sign_to_the_next_or_a_turn():
    north, east = np.arange(0, 600, 5.0), np.arange(0, 201, 5.0)
    xy_m = np.r_[np.c_[0 * north, north], np.c_[east, 0 * east + 600]]
    values = {"geometry": shapely.points(PLANE.to_degrees(xy_m)), "drive": 1}
    values |= {"heading": np.r_[0 * north, 0 * east + 90], "drive_s": np.arange(len(xy_m)) / 2}
    standing = signs(
        "DE",
        (3, 100, 180, f"{LIMIT}70"),
        (-6, 101, 180, f"{LIMIT}70"),
        (-6, 150, 0, f"{LIMIT}30"),  # for the other direction
        (3, 300, 180, "regulatory--end-of-prohibition"),
        (3, 400, 180, f"{LIMIT}60", {"plate": "bei Nässe"}),
        (3, 500, 180, f"{LIMIT}50"),
    )
    found = speed_limits(Table.of(FRAMES, len(xy_m), values), standing, "km/h", 2000)
    assert list(found["state"]) == [
        "unknown",
        "signed",
        "ended",
        "conditional",
        "signed",
        "unknown",
    ]
    assert found["limit"][[1, 3, 4]].tolist() == [70, 60, 50]
    assert found["length_m"] == pytest.approx([100, 200, 100, 100, 100, 200], abs=3)
    assert found["ends_by"][4] == "turn"


def test_the_osm_file_joins_a_post_and_forbids_upload(tmp_path):
    listed = signs(
        "DE",
        (0, 0, 180, f"{LIMIT}50"),
        (0, 0, 182, "regulatory--weight-limit", {"legend": "7.5 t"}),
        (0, 0, 0, f"{LIMIT}30", {"plate": '"<7-18 h>"'}),
    )
    assert write_osm(listed, Catalogue("DE"), tmp_path / "s.osm") == 2
    root = ElementTree.parse(tmp_path / "s.osm").getroot()
    front, back = ({tag.get("k"): tag.get("v") for tag in node} for node in root)
    assert root.get("upload") == "never"
    assert (front["traffic_sign"], front["direction"]) == ("DE:274-50;DE:262[7.5]", "180")
    assert (front["maxspeed"], front["maxweight"]) == ("50", "7.5")
    assert (back["inscription"], "maxspeed" in back) == ('"<7-18 h>"', False)


def test_likeness_ignores_what_varies_in_all_signs():
    rng = np.random.default_rng(0)
    kinds, light = rng.normal(0, 1, (20, 64)), rng.normal(0, 1, 64)

    def seen(rows):
        return (
            kinds[rows]
            + rng.normal(0, 0.4, (len(rows), 64))
            + rng.normal(0, 2, (len(rows), 1)) * light
        )

    rows = np.arange(400) % 20
    found = likeness(seen(rows), {"own": seen([3] * 10)})[:, 0] >= LEAST_LIKENESS
    assert (found == (rows == 3)).all()


class SureOf:
    """A classifier that gives every picture the same chances."""

    types = [f"{LIMIT}60", f"{LIMIT}80", "regulatory--no-overtaking"]

    def __init__(self, *chances):
        self._chances = np.array(chances)

    def __call__(self, picture, box):
        return self._chances

    def type_of(self, chances, asset_class):
        return self.types[chances.argmax()], chances.max()


@pytest.mark.parametrize(
    ("digits", "chances", "legend"),
    [
        ("60", (0.3, 0.7, 0), "60"),  # doubtful, so the digits decide
        ("60", (0.1, 0.9, 0), None),  # a contradiction
        ("", (0.3, 0.7, 0), None),
        ("", (0, 1, 0), "80"),
    ],
)
def test_no_speed_is_stated_in_doubt(digits, chances, legend):
    known, views = {"class": "prohibition", "type": "unknown"}, [roundel(digits)] * 2
    said = read_sign(known, views, SureOf(*chances), Catalogue())
    assert (said["legend"], said["type"]) == (legend, LIMIT + legend if legend else "unknown")


def test_a_disc_with_the_word_zone_below_it_starts_a_zone():
    known = {"class": "prohibition", "type": f"{LIMIT}30", "type_score": 0.99}
    said = read_sign(known, [roundel("30", "ZONE")] * 2, SureOf(0, 0, 1), Catalogue())
    rule = Catalogue("DE").meaning(known | said)["rule"]
    assert rule == "Traffic enters a zone in which it may not exceed 30 km/h."


def test_plates_enter_the_rule_of_their_sign_and_a_chevron_does_not(tmp_path):
    panels = [(60, 3.4, "prohibition"), *((60, up_m, "other") for up_m in (2.7, 2.0, 1.3))]
    path = survey(tmp_path / "roads.gpkg", 1, 100, panels, cep_m=0)
    execute(
        path,
        f"UPDATE signs SET type = '{LIMIT}30', legend = '30' WHERE height_m > 3",
        "UPDATE signs SET type = 'complementary--texts', legend = '7-18 h' WHERE height_m < 3",
        "UPDATE signs SET legend = NULL, height_m = 2.2 WHERE height_m BETWEEN 1.7 AND 2.3",
        "UPDATE signs SET type = 'complementary--chevron-left', height_m = 2.9 WHERE height_m<1.6",
    )
    with writing(path) as inventory:
        link_plates(inventory, Catalogue())
    limit, chevron, *plates = sorted(rows(path, "signs"), key=lambda sign: -sign["height_m"])
    assert limit["rule"].endswith('may not exceed 30 (plate: "7-18 h; (unread)").')
    assert [sign["qualifies"] for sign in (chevron, *plates)] == [None, *[limit["asset_id"]] * 2]
