import csv
import itertools

import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from inventories import ROAD, execute, survey
from road_asset_mapper.core.base.geodesy import Plane
from road_asset_mapper.core.base.roads import Roads, driven_roads
from road_asset_mapper.core.base.tables import Table
from road_asset_mapper.core.common.progress import Progress
from road_asset_mapper.core.common.schema import TRACK
from road_asset_mapper.core.jobs.accepting import hand_over
from road_asset_mapper.core.products.audit.assess import Required, Rules, assess
from road_asset_mapper.core.products.audit.points import Points
from road_asset_mapper.core.products.audit.report import accuracy_report
from road_asset_mapper.core.products.audit.sampling import choose_segments
from road_asset_mapper.core.training.rendering.drive import Drive

PLANE = Plane(np.array([[179.9999, -16.8]]))  # so that everything straddles the antimeridian
TEXTS = ("class", "legend", "type", "asset_id", "rule", "screening")


def points(*listed, **groups):
    """Each is x, y, facing, and then class and legend."""
    numbers = np.array([row[:3] for row in listed], float).reshape(-1, 3)
    words = np.array([(*row[3:], *[""] * 6)[:6] for row in listed], object).reshape(-1, 6)
    return Points(
        np.arange(len(listed)) + 1,
        PLANE.to_degrees(numbers[:, :2]),
        numbers[:, 2],
        dict(zip(TEXTS, words.T, strict=True)),
        {name: np.array(values, object) for name, values in groups.items()},
    )


def roads(*lines):
    shapes = np.array([PLANE.line(np.array(line, float)) for line in lines], object)
    return Roads(shapes, [str(n) for n in range(len(lines))], {})


def cases(share):
    return share.hits, share.total


def test_the_figures_are_those_worked_out_by_hand():
    truth = points(
        (0, 0, 355, "stop"),  # across north
        (100, 0, 0, "stop"),  # two on one corner
        (101, 0, 90, "stop"),
        (200, 0, 180, "danger"),  # stacked
        (200, 0, 180, "prohibition", "50"),
        (300, 0, 0, "prohibition", "30"),  # class and legend wrong
        (400, 0, 0, "parking"),  # recorded twice
        (500, 0, 0, "give_way"),  # two that became one
        (502, 0, 0, "give_way"),
        (600, 0, 0, "priority"),  # facing wrong
        (700, 0, 0, "other"),  # missed
    )
    records = points(
        (0, 1, 10, "stop"),
        (101, 0, 5, "stop"),
        (100, 0, 85, "stop"),
        (200, 0.5, 180, "prohibition", "50"),
        (200, 0.4, 180, "danger"),
        (300, 2, 0, "mandatory"),
        (400, 3, 0, "parking"),
        (400, -4, 0, "parking"),
        (500.2, 0, 0, "give_way"),
        (600, 0, 180, "priority"),
        (705.5, 0, 0, "other"),
        (900, 0, 0, "other"),
    )
    required = Required(recall=0.7, median_error_m=0.9)
    result = assess(records, truth, Rules(5, 45), required, length_km=0.5)
    figures = result.overall
    assert (cases(figures.recall), cases(figures.precision)) == ((8, 11), (8, 12))
    assert (cases(figures.class_accuracy), cases(figures.legend_rate)) == ((7, 8), (1, 2))
    assert (cases(figures.duplicate_rate), cases(figures.false_merge_rate)) == ((1, 12), (1, 11))
    assert cases(figures.facing_accuracy) == (8, 9)
    assert sorted(figures.errors_m) == pytest.approx([0.2, 0.4, 0.5, 1, 1, 1, 2, 3], abs=1e-3)
    assert figures.error_m(0.95) == pytest.approx(2.65, abs=1e-3)
    assert result.count_error_per_km[0] == 2
    assert [check.passed for check in result.checks] == [True, False]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(*[st.lists(st.tuples(st.integers(0, 14), st.integers(0, 3)), min_size=1, max_size=5)] * 2)
def test_no_other_pairing_has_more_or_nearer_matches(a, b):
    def worth(pairs):
        lengths = [d for p, q in pairs if (d := np.hypot(*np.subtract(p, q))) <= 4.5]
        return len(lengths), -sum(lengths)

    few, many = sorted((a, b), key=len)
    best = max(worth(zip(few, p, strict=False)) for p in itertools.permutations(many, len(few)))
    sides = (points(*[(*xy, 0) for xy in side]) for side in (a, b))
    errors_m = assess(*sides, Rules(4.5), Required()).overall.errors_m
    assert (len(errors_m), -errors_m.sum()) == pytest.approx(best, abs=1e-3)


def test_only_sample_segments_count_and_their_edges_make_no_errors():
    truth = points((50, 3, 0, "stop"), (104.9, 0, 0, "stop"), (250, 3, 0, "stop"))
    records = points((50, 3, 0, "stop"), (106, 0, 0, "stop"), (150, 0, 0, "stop"))
    segments = roads([(0, 0), (100, 0)], [(200, 0), (300, 0)])
    result = assess(records, truth, Rules(corridor_m=5), Required(), segments, points((260, 1, 0)))
    assert (cases(result.overall.recall), cases(result.overall.precision)) == ((2, 3), (2, 2))
    assert result.counts.tolist() == [[2, 2, 2, 0], [1, 0, 0, 1]]
    assert result.count_error_per_km[0] == pytest.approx(-5, abs=0.01)


def test_a_breakdown_by_a_true_field_claims_no_precision_and_text_stays_text():
    truth = points((0, 0, 0, "stop"), (50, 0, 0, "stop"), light=["<script>", "dusk"])
    result = assess(points((0, 1, 0, "stop"), (90, 0, 0, "<b>")), truth, Rules(), Required())
    groups = result.audit.by_group(None, truth.groups["light"])
    assert [cases(f.recall) for f in groups.values()] == [(1, 1), (0, 1)]
    assert not any(f.precision.total for f in groups.values())
    page = accuracy_report(result, {"INVENTORY": "<i>", "TRUTH": "t"}, None)
    assert not any(markup in page for markup in ("<script>", "<b>", "<i>"))
    assert "within 5 m and 45°" in page


def test_the_interval_of_the_median_holds_it_95_times_in_100():
    rng, held = np.random.default_rng(0), 0
    figures = assess(points((0, 0, 0)), points((0, 0, 0)), Rules(), Required()).overall
    for _ in range(500):
        low, high = type(figures)(**vars(figures) | {"errors_m": rng.random(60)}).error_interval_m(
            0.5
        )
        held += low <= 0.5 <= high
    assert 470 <= held <= 495


def test_a_road_driven_twice_is_sampled_once_and_by_seed():
    there, back = Drive(ROAD, 1).track(1), Drive(ROAD, 2).track(1)
    back["geometry"][:] = back["geometry"][::-1].copy()
    there["camera"][:] = "rear"
    pieces = driven_roads(Table.joined(TRACK, [there, back]), 40)
    assert pieces.lengths_m.sum() == pytest.approx(400, abs=15)
    strata = ["town"] * 8 + ["country"] * (len(pieces.lines) - 8)
    a, b, c = (choose_segments(pieces, strata, 5, seed, Progress()) for seed in (1, 1, 2))
    assert sorted(a["stratum"]) == ["country"] + ["town"] * 4
    assert list(a["geometry"]) == list(b["geometry"]) != list(c["geometry"])
    assert a["length_m"] @ a["stands_for"] == pytest.approx(pieces.lengths_m.sum(), rel=0.01)


def test_a_sign_on_a_corner_goes_to_the_road_that_it_faces():
    crossing = roads([(-100, 0), (100, 0)], [(0, -100), (0, 100)])
    spots = PLANE.to_degrees(np.array([[5.0, -4], [5, -4], [-30, 2], [80, 80]]))
    place = crossing.place(spots, np.array([180, 90, np.nan, 0]), 25)
    assert place.roads.tolist() == [1, 0, 0, -1]
    assert place.along_m[:3] == pytest.approx([96, 105, 70], abs=0.01)
    assert place.right_m[:3] == pytest.approx([5, 4, -2], abs=0.01)


def test_a_hand_over_has_no_whole_frames_and_loses_nothing_silently(tmp_path):
    path = survey(tmp_path / "roads.gpkg", 7, 150, [(40, 2, "stop"), (80, 2, "danger")])
    execute(
        path,
        "ALTER TABLE signs ADD COLUMN inspection_note TEXT",
        "ALTER TABLE signs ADD COLUMN inspection_date TEXT",
        f"UPDATE signs SET legend = '=1+1', inspection_note = '{'ü' * 200}', height_m = -1",
        "UPDATE signs SET review = 'rejected' WHERE class = 'danger'",
    )
    said, folder = [], tmp_path / "out"
    hand_over({"INVENTORY": path, "OUTPUT": folder, "WHOLE_FRAMES": False}, Progress.into(said))
    assert b"frame 7" in path.read_bytes()
    assert b"frame 7" not in (folder / "roads.gpkg").read_bytes()
    (row,) = csv.DictReader((folder / "signs.csv").read_text("utf-8-sig").splitlines())
    assert (row["legend"], row["height_m"], row["inspection_note"]) == ("'=1+1", "-1", "ü" * 200)
    meta, _, shapes, values = pyogrio.raw.read(folder / "signs.shp")
    copied = dict(zip(meta["fields"], values, strict=True))
    assert (copied["inspection"][0], "inspecti_1" in copied) == ("ü" * 127, True)
    assert (meta["crs"], shapely.from_wkb(shapes[0]).x > 1e5) == ("EPSG:32632", True)
    for words in ("1 rejected or gone signs", "1 long texts are cut", "renamed to inspecti_1"):
        assert words in " ".join(said)
    assert "0.15 km" in (folder / "summary.html").read_text("utf-8")
