"""Every table's fields, declared once. Standard library only.

These drive the QGIS fields, the GeoPackage and the reference page. Names fit 10 characters, so
they survive a Shapefile.
"""

from __future__ import annotations

from dataclasses import dataclass

FORMAT_VERSION = 1

TEXT, INTEGER, REAL, TIME = "text", "integer", "real", "time"
FRONT, REAR = "front", "rear"
UNREVIEWED = "unreviewed"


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


_CAMERA = Field("camera", TEXT, "`front` or `rear`")
_SOURCE = Field("source", TEXT, "Path of the video or photo")
_VIDEO_S = Field("video_s", REAL, "Seconds into the video; for photos, since the first photo")
_UTC = Field("utc", TIME, "Time of day, where known")
_ALT = Field("alt_m", REAL, "Altitude from the GPS")
_DRIVE = Field("drive", INTEGER, "Number of the recording; a video's chapters share one")
_DRIVE_S = Field("drive_s", REAL, "Real seconds since the recording began")
_VIEW = Field("view_deg", REAL, "Direction tag of a panorama")
_FRAME_ID = Field("frame_id", INTEGER, "Identifies a frame")
_ASSET_ID = Field("asset_id", INTEGER, "Unique across signs, markings and unlocated")
_KIND = Field("kind", TEXT, "`sign` or `marking`")
_CLASS = Field("class", TEXT, "The class of sign or marking")
_TYPE = Field("type", TEXT, "Mapillary's name for the sign, or `unknown`")
_LEGEND = Field("legend", TEXT, "What varies on the face, such as `50`")
_SCORE = Field("score", REAL, "Confidence, 0 to 1")
_ERROR = Field("error_m", REAL, "Radius that holds the true position 95% of the time")
_VIEWS = Field("views", INTEGER, "Detections behind the record")
_MOUNT = Field("mount", TEXT, "The camera angles and height that were used, as JSON")
_RECORD = (
    _VIEWS,
    Field("passes", INTEGER, "Separate passes on which it was seen"),
    Field("review", TEXT, "`unreviewed` until a person changes it"),
    Field("status", TEXT, "After an update: `new`, `seen`, `changed`, `not_seen`, `not_driven`"),
    Field("change", TEXT, "What the last update saw instead"),
    Field("as_mapped", TEXT, "Class and position as mapped, to tell people's edits apart"),
)
_BEST_VIEW = (
    Field("det_id", INTEGER, "The detection that shows it best"),
    Field("frame_id", INTEGER, "The frame of that detection"),
    _SOURCE,
    _VIDEO_S,
    _UTC,
    Field("rotate_deg", INTEGER, "Extra turn that makes that frame upright"),
    Field("outline", TEXT, "Box or outline in that frame, as WKT in pixels"),
)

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
    "Each sighting of a sign or marking in one frame.",
    (
        Field("det_id", INTEGER, "Identifies a detection"),
        *(_FRAME_ID, _KIND, _CLASS, _TYPE, _LEGEND, _SCORE),
        *(
            Field(name, REAL, "The box, in pixels of the upright picture")
            for name in ("x_min", "y_min", "x_max", "y_max")
        ),
        Field("outline", TEXT, "A marking's outline, as WKT in the same pixels"),
        _MOUNT,
        Field("asset_id", INTEGER, "The record that it became part of, once georeferenced"),
    ),
)
SIGNS = Layout(
    "signs",
    "Point",
    "One record for each sign panel or signal head.",
    (
        _ASSET_ID,
        Field("support_id", INTEGER, "The post or gantry that carries it"),
        *(_CLASS, _TYPE),
        Field("code", TEXT, "National code; left empty for the agency to fill"),
        *(_LEGEND, _SCORE),
        Field("facing", REAL, "Where the face points, clockwise from north"),
        Field("facing_by", TEXT, "`shape` (from foreshortening) or `travel` (against the traffic)"),
        Field("side", TEXT, "`left`, `right` or `overhead`, for the driver whom it faces"),
        Field("height_m", REAL, "Of the panel's centre above the road"),
        Field("panel_w_m", REAL, "Panel width"),
        Field("panel_h_m", REAL, "Panel height"),
        _ERROR,
        Field("method", TEXT, "`triangulation`, or `size` where apparent size decided the range"),
        *_RECORD,
        *_BEST_VIEW,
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
        *_RECORD,
        *_BEST_VIEW,
    ),
)
UNLOCATED = Layout(
    "unlocated",
    "Point",
    "What was seen but could not be placed, at a rough position.",
    (
        *(_ASSET_ID, _KIND, _CLASS, _TYPE, _SCORE),
        Field("reason", TEXT, "Why it could not be placed"),
        _VIEWS,
        *_BEST_VIEW,
    ),
)

ASSET_LAYOUTS = (SIGNS, MARKINGS, UNLOCATED)
LAYOUTS = {layout.name: layout for layout in (TRACK, FRAMES, DETECTIONS, SUPPORTS, *ASSET_LAYOUTS)}
