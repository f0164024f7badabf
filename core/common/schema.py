"""Every table's fields, declared once.

These drive the QGIS fields, the GeoPackage and the reference page. Names fit 10 characters, so
they survive a Shapefile.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from .classes import LINE, MARKING, MARKING_TYPES, SIGN

FORMAT_VERSION = 2

TEXT, INTEGER, REAL, TIME = "text", "integer", "real", "time"
THUMB = "thumb"
BOX = ("x_min", "y_min", "x_max", "y_max")
FRONT, REAR = "front", "rear"
UNKNOWN_TYPE, UNREAD, BY_HAND = "unknown", "unread", "manual"


class Word(str, Enum):  # noqa: UP042 (Python 3.9 has no StrEnum)
    """One of a fixed set of texts, stored and shown as that text."""

    __str__ = str.__str__


class Review(Word):
    UNREVIEWED = "unreviewed"
    CONFIRMED = "confirmed"
    CORRECTED = "corrected"
    ADDED = "added"
    REJECTED = "rejected"


class Finding(Word):
    """What one survey says of one asset."""

    FOUND = "found"  # it made the record
    SEEN = "seen"
    CHANGED = "changed"
    NOT_SEEN = "not_seen"


class Verdict(Word):
    """What a person made of a finding."""

    ACCEPTED = "accepted"
    DISMISSED = "dismissed"


class Status(Word):
    """What follows from all of an asset's observations."""

    NEW = "new"
    SEEN = "seen"
    CHANGED = "changed"
    NOT_SEEN = "not_seen"
    NOT_DRIVEN = "not_driven"
    GONE = "gone"


AWAITING_A_VERDICT = (Status.CHANGED, Status.NOT_SEEN)
CONDITIONS = ("good", "faded", "damaged", "hidden", "temporary")


def is_standing(review: str | None, status: str | None) -> bool:
    """Whether a record stands for something that is on the road."""
    return review != Review.REJECTED and status != Status.GONE


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    meaning: str


@dataclass(frozen=True)
class Layout:
    name: str
    geometry: str | None
    meaning: str
    fields: tuple[Field, ...]

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]


_CAMERA = Field("camera", TEXT, "`front` or `rear`")
_SOURCE = Field("source", TEXT, "Path of the video or photo")
_VIDEO_S = Field("video_s", REAL, "Seconds into the video; for photos, since the first photo")
_UTC = Field("utc", TIME, "Time of day, where known")
_ALT = Field("alt_m", REAL, "Altitude from the GPS")
_DRIVE = Field("drive", INTEGER, "Number of the recording; a video's chapters share one")
_DRIVE_S = Field("drive_s", REAL, "Real seconds since the recording began")
_VIEW = Field("view_deg", REAL, "Direction tag of a panorama")
_FRAME_ID = Field("frame_id", INTEGER, "Identifies a frame")
_ASSET_ID = Field("asset_id", INTEGER, "Unique across signs, markings, lines and unlocated")
_KIND = Field("kind", TEXT, "`sign`, `marking` or `line`")
_CLASS = Field("class", TEXT, "The class of sign, marking or line")
_PATTERN = Field("pattern", TEXT, "Of a line: `solid`, `dashed` or `double`")
_COLOUR = Field("colour", TEXT, "Of a line: `white` or `yellow`; empty from grey footage")
_LENGTH = Field("length_m", REAL, "Length")
_TYPE = Field("type", TEXT, "Mapillary's name for the sign, or `unknown`")
_TYPE_SCORE = Field("type_score", REAL, "The chance that the type is right, 0 to 1")
_LEGEND = Field("legend", TEXT, "What varies on the face, such as `50`")
_SCORE = Field("score", REAL, "Confidence, 0 to 1")
_ERROR = Field("error_m", REAL, "Radius that holds the true position 95% of the time")
_VIEWS = Field("views", INTEGER, "Detections behind the record")
_MOUNT = Field("mount", TEXT, "The camera angles and height that were used, as JSON")
_REVIEW = Field("review", TEXT, "`unreviewed`, `confirmed`, `corrected`, `added` or `rejected`")
_SCREENING = Field(
    "screening", REAL, "Condition screening, 0 to 1: inspect the lowest first. Not a measurement"
)
_RECORD = (
    _VIEWS,
    Field("passes", INTEGER, "Separate passes on which it was seen"),
    _REVIEW,
    Field("status", TEXT, "`new`, `seen`, `changed`, `not_seen`, `not_driven` or `gone`"),
    Field("change", TEXT, "What a later drive saw instead, until that is accepted or dismissed"),
    Field("as_mapped", TEXT, "Class and position as mapped, to tell people's edits apart"),
)
_OVER_TIME = (
    Field("first_seen", TIME, "The first drive that saw it"),
    Field("last_seen", TIME, "The latest drive that saw it"),
    Field("condition", TEXT, "Set by a person: `good`, `faded`, `damaged`, `hidden`, `temporary`"),
    Field("note", TEXT, "A person's remark"),
)
_ROTATE = Field("rotate_deg", INTEGER, "Extra turn that makes that frame upright")
_OUTLINE = Field("outline", TEXT, "Box or outline in that frame, as WKT in pixels")
_BEST_VIEW = (
    Field("det_id", INTEGER, "The detection that shows it best"),
    Field("frame_id", INTEGER, "The frame of that detection"),
    _SOURCE,
    _VIDEO_S,
    _UTC,
    _ROTATE,
    _OUTLINE,
    # A map tip cannot reach another table, unless that is loaded too.
    Field(THUMB, TEXT, "A tiny JPEG in base 64, for the map tip and the form"),
)
BEST_VIEW = tuple(field.name for field in _BEST_VIEW)

TRACK = Layout(
    "track",
    "Point",
    "A point for each good GPS fix, or for each photo.",
    (
        *(_CAMERA, _SOURCE, _VIDEO_S, _UTC, _ALT),
        Field("speed_ms", REAL, "Speed in metres a second"),
        *(_DRIVE, _DRIVE_S, _VIEW),
    ),
)
FRAMES = Layout(
    "frames",
    "Point",
    "Where the GPS antenna was for each picture that is looked at.",
    (
        *(_FRAME_ID, _CAMERA, _SOURCE, _VIDEO_S, _UTC),
        Field("dist_m", REAL, "Distance driven since the recording began"),
        Field("heading", REAL, "Where the vehicle points, clockwise from north"),
        _ALT,
        Field("width", INTEGER, "Of the upright picture, in pixels"),
        Field("height", INTEGER, "Of the upright picture, in pixels"),
        *(_DRIVE, _DRIVE_S, _VIEW),
    ),
)
DETECTIONS = Layout(
    "detections",
    None,
    "Each sighting of a sign, a marking or a piece of line in one frame.",
    (
        Field("det_id", INTEGER, "Identifies a detection"),
        *(_FRAME_ID, _KIND, _CLASS, _TYPE, _TYPE_SCORE, _LEGEND, _SCORE),
        *(Field(name, REAL, "The box, in pixels of the upright picture") for name in BOX),
        Field("outline", TEXT, "The outline of paint, as WKT in the same pixels"),
        _MOUNT,
        Field("asset_id", INTEGER, "The record that it became part of, once georeferenced"),
        *(_PATTERN, _COLOUR, _SCREENING),
    ),
)
SIGNS = Layout(
    "signs",
    "Point",
    "One record for each sign panel or signal head.",
    (
        _ASSET_ID,
        Field("support_id", INTEGER, "The post or gantry that carries it"),
        *(_CLASS, _TYPE, _TYPE_SCORE),
        Field("name", TEXT, "The type in plain words"),
        Field("code", TEXT, "National code, if a country was given and the catalogue has one"),
        _LEGEND,
        Field("legend_by", TEXT, "`type`, `ocr`, `manual`, or `unread` where one is missing"),
        Field("plate", TEXT, "The words on the plates below it"),
        Field("qualifies", INTEGER, "For a plate: the `asset_id` of the sign above it"),
        Field("rule", TEXT, "What it means, as a sentence"),
        Field("rule_key", TEXT, "The same as an OpenStreetMap key, such as `maxspeed`"),
        Field("rule_value", TEXT, "That key's value"),
        Field("applies_to", REAL, "Heading of the traffic that it addresses"),
        _SCORE,
        Field("facing", REAL, "Where the face points, clockwise from north"),
        Field("facing_by", TEXT, "`shape` (foreshortening), `travel` (against it) or `manual`"),
        Field("side", TEXT, "`left`, `right` or `overhead`, for the driver whom it faces"),
        Field("height_m", REAL, "Of the panel's centre above the road"),
        Field("panel_w_m", REAL, "Panel width"),
        Field("panel_h_m", REAL, "Panel height"),
        _ERROR,
        Field("method", TEXT, "`triangulation`, `size` (apparent size decided) or `manual`"),
        _SCREENING,
        Field("scr_colour", REAL, "Screening: colour left, from 1 (fresh) to 0 (faded)"),
        Field("scr_clear", REAL, "Screening: share of the face that nothing hides"),
        Field("scr_lean", REAL, "Screening: degrees by which the post leans, as seen"),
        *_RECORD,
        *_BEST_VIEW,
        *_OVER_TIME,
    ),
)
SUPPORTS = Layout(
    "supports",
    "Point",
    "One record for each post.",
    (Field("support_id", INTEGER, "Identifies a support"), Field("panels", INTEGER, "Signs on it")),
)
MARKINGS = Layout(
    "markings",
    "Polygon",
    "One outline for each marking. Its position is the centre of its convex hull.",
    (
        *(_ASSET_ID, _CLASS, _SCORE),
        Field(
            "heading", REAL, "Of the traffic that an arrow or triangle addresses; else of travel"
        ),
        Field("area_m2", REAL, "Area within the outline"),
        _ERROR,
        _SCREENING,
        *_RECORD,
        *_BEST_VIEW,
        *_OVER_TIME,
        Field("type", TEXT, "For class `other`: " + ", ".join(f"`{t}`" for t in MARKING_TYPES)),
        Field("legend", TEXT, "The painted word or number"),
    ),
)
LINES = Layout(
    "lines",
    "LineString",
    "One record for each stretch of painted line with one pattern and colour.",
    (
        _ASSET_ID,
        Field("class", TEXT, "`lane_line`, `edge_line` or `stop_line`"),
        *(_PATTERN, _COLOUR),
        Field("length_m", REAL, "As mapped, with the gaps of a dashed line"),
        *(_SCORE, _ERROR, _SCREENING),
        *_RECORD,
        *_BEST_VIEW,
        *_OVER_TIME,
    ),
)
UNLOCATED = Layout(
    "unlocated",
    "Point",
    "What was seen but could not be placed, at a rough position.",
    (
        *(_ASSET_ID, _KIND, _CLASS, _TYPE, _LEGEND, _SCORE),
        Field("reason", TEXT, "Why it could not be placed"),
        *(_VIEWS, _REVIEW),
        *_BEST_VIEW,
        *_OVER_TIME,
    ),
)
_SURVEY = Field("survey", INTEGER, "Number of the survey; the same footage keeps its number")
OBSERVATIONS = Layout(
    "observations",
    None,
    "What each survey says of each asset that it had in view.",
    (
        *(_ASSET_ID, _SURVEY, _UTC),
        Field("finding", TEXT, "`found`, `seen`, `changed` or `not_seen`"),
        Field("verdict", TEXT, "A person's: `accepted` or `dismissed`"),
        Field("frame_id", INTEGER, "The frame that shows it best, or that shows its empty spot"),
        Field("lon", REAL, "Where this survey placed it, in WGS 84"),
        Field("lat", REAL, "Where this survey placed it, in WGS 84"),
        *(_ERROR, _VIEWS),
        Field("passes", INTEGER, "Separate passes of this survey on which it was seen"),
        Field("record", TEXT, "As JSON: what stands there instead, and what people had entered"),
    ),
)
FOOTAGE = Layout(
    "footage",
    None,
    "Each video or photo that has been mapped.",
    (
        *(_SURVEY, _DRIVE, _SOURCE),
        Field("digest", TEXT, "Of its content, by which it is known under another name too"),
    ),
)

ASSET_LAYOUTS = (SIGNS, MARKINGS, LINES, UNLOCATED)
LAYOUTS = {layout.name: layout for layout in (TRACK, FRAMES, DETECTIONS, SUPPORTS, *ASSET_LAYOUTS)}
HISTORY_LAYOUTS = (OBSERVATIONS, FOOTAGE)
LAYER_OF_KIND = {SIGN: SIGNS.name, MARKING: MARKINGS.name, LINE: LINES.name}
KIND_OF_LAYER = {layer: kind for kind, layer in LAYER_OF_KIND.items()}

# Layers that algorithms derive from an inventory.
_TRUTH_ROW = Field("truth_row", INTEGER, "Row of the ground truth, from 1")
_RECORD_ROW = Field("record_row", INTEGER, "Row of the inventory layer, from 1")
_TRUE_CLASS = Field("true_class", TEXT, "The class in the ground truth")
_SEGMENT_ID = Field("segment_id", INTEGER, "Identifies a segment")
MATCHED = Layout(
    "matched",
    "LineString",
    "A line from each record to the true asset that it matches.",
    (
        *(_ASSET_ID, _RECORD_ROW, _TRUTH_ROW, _CLASS, _TRUE_CLASS),
        Field("class_ok", INTEGER, "1 if the class is right"),
        Field("error_m", REAL, "Distance between the two"),
        Field("facing_off", REAL, "Degrees between their facings"),
    ),
)
MISSED = Layout(
    "missed",
    "Point",
    "True assets without a record.",
    (_TRUTH_ROW, _TRUE_CLASS, Field("reason", TEXT, "`missed`, `merged` or `wrong_facing`")),
)
FALSE = Layout(
    "false",
    "Point",
    "Records without a true asset of their own.",
    (
        *(_ASSET_ID, _RECORD_ROW, _CLASS),
        Field("reason", TEXT, "`false`, `duplicate` or `wrong_facing`"),
    ),
)
SEGMENTS = Layout(
    "segments",
    "LineString",
    "Stretches of road for a field crew to survey.",
    (
        _SEGMENT_ID,
        Field("stratum", TEXT, "The group of roads that it was drawn from"),
        _LENGTH,
        Field("stands_for", REAL, "Metres of that group for each metre sampled"),
    ),
)
ON_ROAD = Layout(
    "on_road",
    None,
    "The assets, each with its place on the nearest road.",
    (
        Field("road_id", TEXT, "The road's id; empty if none is near enough"),
        Field("chainage_m", REAL, "Distance along that road"),
        Field("road_side", TEXT, "`left` or `right`, looking the way the chainage rises"),
        Field("offset_m", REAL, "Distance from the road's line"),
    ),
)
SPEED_LIMITS = Layout(
    "speed_limits",
    "LineString",
    "Stretches of the driven route, each with the signed limit for the direction driven.",
    (
        Field("limit", INTEGER, "The speed limit; empty where no sign sets one"),
        Field("unit", TEXT, "`km/h` or `mph`, if a country was given"),
        Field("state", TEXT, "`signed`, `conditional`, `disputed`, `ended`, `unread` or `unknown`"),
        Field("asset_id", INTEGER, "The sign at which the stretch begins"),
        Field("ends_by", TEXT, "`sign`, `turn`, `distance`, `gap` or `end`"),
        *(_LENGTH, _DRIVE),
    ),
)
LIKENESSES = Layout(
    "likenesses",
    "Point",
    "Signs that look like the examples, or fit the description.",
    (
        _ASSET_ID,
        Field("own_type", TEXT, "The type that it looks like"),
        Field("likeness", REAL, "About 1 for a sign as alike as the examples are to each other"),
        *(_CLASS, _TYPE, _SOURCE, _VIDEO_S, _ROTATE, _OUTLINE),
    ),
)
_SIDE = Field("side", TEXT, "`left` or `right`, looking the way the line is drawn")
_SHOWN_IN = (_SOURCE, _VIDEO_S, _ROTATE, _OUTLINE)
PARKING = Layout(
    "parking",
    "LineString",
    "Evidence that parking is regulated, for each side of each segment. It is not the legal rule.",
    (
        _SEGMENT_ID,
        Field("road_id", TEXT, "From the road layer"),
        _SIDE,
        Field("state", TEXT, "`evidence`, `no_evidence`, or `not_seen` by any frame"),
        Field("score", REAL, "The highest of the weighted cues; empty if not seen"),
        Field("cue", TEXT, "The cue that decided: `sign`, `meter` or `kerb`"),
        Field("finding", TEXT, "What that cue found, such as `no_parking` or `yellow`"),
        Field("sign", REAL, "Best score of a parking or no-parking sign"),
        Field("meter", REAL, "Best score of a parking meter; empty if that cue was not run"),
        Field("kerb", REAL, "Best score of kerb paint; empty if not run or no kerb was seen"),
        Field("not_run", TEXT, "The cues that were not run"),
        Field("views", INTEGER, "Frames that show this side of the segment"),
        *(_LENGTH, *_SHOWN_IN),
    ),
)
KERBS = Layout(
    "kerbs",
    "LineString",
    "Stretches of kerb, by colour.",
    (
        Field("colour", TEXT, "`red`, `yellow`, `green`, `white`, `grey` or `unknown`"),
        Field("score", REAL, "Share of the kerb's pixels that have that colour"),
        Field("views", INTEGER, "Frames that it was read in"),
        *(_LENGTH, *_SHOWN_IN),
    ),
)
METERS = Layout(
    "meters",
    "Point",
    "Parking meters that were seen in several frames, at a believable height.",
    (_SCORE, Field("top_m", REAL, "Height of its top above the road"), _ERROR, _VIEWS, *_SHOWN_IN),
)
DERIVED_LAYOUTS = (
    *(MATCHED, MISSED, FALSE, SEGMENTS, ON_ROAD),
    *(SPEED_LIMITS, LIKENESSES, PARKING, KERBS, METERS),
)
