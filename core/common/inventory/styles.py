"""QGIS styles for the layers, built from the class lists."""

from __future__ import annotations

from ..classes import (
    CLASSES,
    DASHED,
    DOUBLE,
    LINE_COLOURS,
    LINE_PATTERNS,
    MARKING_CLASSES,
    SIGN_CLASSES,
    SOLID,
)
from ..schema import CONDITIONS, KIND_OF_LAYER, LAYOUTS, Review
from . import qml
from .qml import Symbol

_RED, _BLUE, _AMBER = "205,32,44,255", "20,92,176,255", "250,196,30,255"
_WHITE, _DARK, _GREY = "255,255,255,255", "35,35,35,255", "130,130,130,255"
_GREEN, _ORANGE, _PALE = "0,158,85,255", "225,110,0,255", "200,200,200,255"
_ASPHALT = "85,85,90,255"
# Shape, turn, fill and rim: each class looks like its sign.
_SIGN_SYMBOLS = {
    "danger": ("equilateral_triangle", 0, _WHITE, _RED),
    "prohibition": ("circle", 0, _WHITE, _RED),
    "priority": ("diamond", 0, _AMBER, _GREY),
    "mandatory": ("circle", 0, _BLUE, _WHITE),
    "stop": ("octagon", 0, _RED, _WHITE),
    "give_way": ("equilateral_triangle", 180, _WHITE, _RED),
    "no_parking": ("circle", 0, _BLUE, _RED),
    "no_entry": ("circle", 0, _RED, _WHITE),
    "pedestrian_crossing": ("square", 0, _WHITE, _BLUE),
    "traffic_light": ("circle", 0, "40,190,90,255", _DARK),
    "parking": ("square", 0, _BLUE, _WHITE),
    "other": ("square", 0, _GREY, _WHITE),
}
_MARKING_COLOURS = {
    "arrow_straight": "0,114,178",
    "arrow_left": "86,180,233",
    "arrow_right": "0,158,115",
    "arrow_straight_left": "117,112,179",
    "arrow_straight_right": "102,166,30",
    "stop": "213,94,0",
    "give_way": "230,159,0",
    "give_way_triangles": "166,118,29",
    "pedestrian_crossing": "204,121,167",
    "other": "130,130,130",
}
_LINE_COLOURS = {
    "speed_limits": (
        "state",
        {
            "signed": _RED,
            "conditional": _AMBER,
            "disputed": _ORANGE,
            "ended": _BLUE,
            "unread": _DARK,
            "unknown": _PALE,
        },
    ),
    "kerbs": (
        "colour",
        {
            "red": _RED,
            "yellow": _AMBER,
            "green": _GREEN,
            "white": _WHITE,
            "grey": _GREY,
            "unknown": _PALE,
        },
    ),
}
# Panels on one post would hide each other, so from near by each is drawn above the one below.
_STACK_MM = (
    "if(@map_scale > 5000, 0, -5.4 * coalesce(array_find(array_agg(asset_id, "
    "group_by:=support_id, order_by:=height_m), asset_id), 0))"
)
_REVIEW_COLOUR = (
    "CASE WHEN review = 'confirmed' THEN '0,158,85,{0}' WHEN review IN ('corrected', 'added') "
    "THEN '60,170,255,{0}' ELSE {1} END"
)
_REJECTED = "(review = 'rejected' OR status IS 'gone')"  # nothing stands there
_FACE_TEXT = f"if({_REJECTED}, '×', regexp_substr(coalesce(legend, ''), '^[0-9]{{1,3}}$'))"
_SIGN_TITLE = "coalesce(name, replace(class, '_', ' '))"
_CLASS_TITLE = "replace(class, '_', ' ')"
_PICTURE = (
    '\'<img height="110" src="data:image/jpeg;base64,\' '
    "|| to_base64(from_base64(nullif(thumb, ''))) || '\"><br>'"
)
_EDITABLE = (
    "asset_id",
    "class",
    "type",
    "code",
    "legend",
    "plate",
    "pattern",
    "colour",
    "facing",
    "heading",
    "side",
    "review",
    "condition",
    "note",
)


def style_for(layer: str) -> str | None:
    """The QML of one of our layers, if it has one. None of it needs the plugin."""
    if layer == "signs":
        symbols = {name: _sign_symbol(name or "other") for name in (*SIGN_CLASSES, "")}
        return _of_assets(layer, qml.categorized("class", symbols), _SIGN_TITLE, "rule")
    if layer == "markings":
        symbols = {name: _marking_symbol(name or "other") for name in (*MARKING_CLASSES, "")}
        return _of_assets(layer, qml.categorized("class", symbols), _CLASS_TITLE, "NULL")
    if layer == "lines":
        symbols = {name: _painted_line_symbol(name or SOLID) for name in (*LINE_PATTERNS, "")}
        detail = "concat_ws(', ', pattern, colour, length_m || ' m')"
        return _of_assets(layer, qml.categorized("pattern", symbols), _CLASS_TITLE, detail)
    if layer == "unlocated":
        colour = f"if(review = 'rejected', '{_PALE}', {_REVIEW_COLOUR.format(255, repr(_ORANGE))})"
        cross = _marker("cross2", 2.6, _DARK, _ORANGE, 0.6, outlineColor=colour)
        return _of_assets(layer, qml.single(cross), _CLASS_TITLE, "reason")
    if layer in _LINE_COLOURS:
        field, colours = _LINE_COLOURS[layer]
        # Each direction of travel has a limit of its own, so each is drawn on its own side.
        offset = 1.2 * (layer == "speed_limits")
        symbols = {name: _line(colour, 1.2, offset) for name, colour in colours.items()}
        labels = qml.labels('"limit"') if offset else ""
        return qml.document(qml.categorized(field, symbols), field, further=labels)
    if layer == "parking":
        side = {"offset": "if(side = 'left', -1.6, 1.6)"}
        symbols = {
            "evidence": _line(_BLUE, 1.8, bound=side),
            "no_evidence": _line(_PALE, 1.0, bound=side),
            "not_seen": ("line", qml.layer("SimpleLine", side, line_color=_GREY, line_style="dot")),
        }
        tip = f"{_text('side')}: {_text('state')}<br>{_text('finding')} {_text('score')}"
        return qml.document(qml.categorized("state", symbols), "state", tip)
    symbol = {
        "track": _marker("circle", 0.8, "150,150,150,255", "0,0,0,0"),
        "frames": _marker("arrowhead", 1.8, _GREY, "90,90,90,255", 0.25, angle="heading - 90"),
        "supports": _marker("circle", 1.2, _DARK, _WHITE),
        "meters": _marker("square", 2.6, _DARK, _WHITE),
        "matched": _line(_GREEN, 0.8),
        "missed": _marker("circle", 5, "0,0,0,0", _RED, 0.7),
        "false": _marker("cross2", 4, _DARK, _ORANGE, 0.7),
        "segments": _line(_ORANGE, 1.4),
    }.get(layer)
    return qml.document(qml.single(symbol)) if symbol else None


def _of_assets(layer: str, renderer: str, title: str, detail: str) -> str:
    names = [field.name for field in LAYOUTS[layer].fields]
    hidden = ("as_mapped", "outline", "rotate_deg", "thumb")
    main = [name for name in names if name in (*_EDITABLE, "score", "reason")]
    screening = [name for name in names if name.startswith("scr")]
    tabs = {"Record": main, "Details": [n for n in names if n not in (*main, *screening, *hidden)]}
    classes = CLASSES.get(KIND_OF_LAYER.get(layer, ""))
    choices = {
        "review": list(Review),
        "condition": CONDITIONS,
        "class": classes or sorted({*SIGN_CLASSES, *MARKING_CLASSES}),
    }
    if layer == "lines":
        choices |= {"pattern": LINE_PATTERNS, "colour": LINE_COLOURS}
    tip = f"[% {_PICTURE} %]<b>{_text(title)}</b> ({_text('review')})<br>{_text(detail)}"
    form = qml.form(tabs | ({"Screening": screening} if screening else {}), choices, _EDITABLE, tip)
    return qml.document(renderer, title, tip, form)


def _text(expression: str) -> str:
    """Its value as text, never as markup."""
    return f"[% replace(replace(to_string({expression}), '&', '&amp;'), '<', '&lt;') %]"


def _sign_symbol(name: str) -> Symbol:
    shape, turn, fill, rim = _SIGN_SYMBOLS[name]
    stacked = {"offset": f"array(0, {_STACK_MM})"}
    ring = stacked | {"fillColor": _REVIEW_COLOUR.format(150, "'0,0,0,0'")}
    size = 5.2 if "triangle" in shape else 4.6 if shape == "diamond" else 3.8
    face = {"offset": f"array(0, {'-' if turn else ''}{_STACK_MM})"} | {
        key: f"if({_REJECTED}, '{colour}', @value)"
        for key, colour in (("fillColor", _WHITE), ("outlineColor", _PALE))
    }
    layers = (
        qml.layer("SimpleMarker", ring, name="circle", size=6, color="0,0,0,0", outline_style="no"),
        qml.layer(
            "SimpleMarker", {"angle": "facing", "enabled": f"coalesce(NOT {_REJECTED}, true)"},
            name="triangle", size=1.9, color=_DARK, outline_style="no", offset="0,-3.4",
        ),
        qml.layer(
            "SimpleMarker", face, name=shape, size=size, angle=turn, color=fill,
            outline_color=rim, outline_width=0.35 if rim == _WHITE else 0.7, joinstyle="round",
        ),
        qml.layer(
            "FontMarker", stacked | {"char": _FACE_TEXT},
            chr="", size=1.9, color=_DARK, font="Sans Serif",
        ),
    )  # fmt: skip
    # Without its bar, no entry could not be told from stop.
    bar = qml.layer(
        "SimpleMarker",
        {"offset": f"array({_STACK_MM}, 0)"},
        name="line",
        size=2.2,
        outline_width=0.7,
        outline_color=_WHITE,
        angle=90,
    )
    return "marker", "".join(layers) + bar * (name == "no_entry")


def _marking_symbol(name: str) -> Symbol:
    colour = _MARKING_COLOURS[name]
    bound = {
        "fillColor": f"if({_REJECTED}, '0,0,0,0', @value)",
        "outlineColor": f"if({_REJECTED}, '{_PALE}', {_REVIEW_COLOUR.format(255, '@value')})",
        "outlineWidth": "if(review IN ('confirmed', 'corrected', 'added'), 0.9, 0.3)",
    }
    fill = qml.layer("SimpleFill", bound, color=f"{colour},170", outline_color=f"{colour},255")
    return "fill", fill


def _painted_line_symbol(pattern: str) -> Symbol:
    """Paint on a strip of asphalt, whose colour tells how the review went."""
    widen = "if(class = 'stop_line', 0.7, 0)"
    asphalt_mm = 2.3 if pattern == DOUBLE else 1.6
    ground = {
        "outlineColor": f"if({_REJECTED}, '{_PALE}', {_REVIEW_COLOUR.format(255, '@value')})",
        "outlineWidth": f"{asphalt_mm} + {widen}",
    }
    paint = {
        "outlineColor": f"if(colour = 'yellow', '{_AMBER}', @value)",
        "outlineWidth": f"0.35 + {widen}",
    }
    shared = {"capstyle": "flat", "joinstyle": "round"}
    layers = qml.layer("SimpleLine", ground, line_color=_ASPHALT, line_width=asphalt_mm, **shared)
    style = "dash" if pattern == DASHED else "solid"
    for offset_mm in (-0.35, 0.35) if pattern == DOUBLE else (0,):
        layers += qml.layer(
            "SimpleLine", paint, line_color=_WHITE, line_style=style, offset=offset_mm, **shared
        )
    return "line", layers


def _marker(
    shape: str, size: float, fill: str, rim: str, rim_mm: float = 0.2, **bound: str
) -> Symbol:
    values = {"name": shape, "size": size, "color": fill, "outline_color": rim}
    return "marker", qml.layer("SimpleMarker", bound, **values, outline_width=rim_mm)


def _line(
    colour: str, width_mm: float, offset_mm: float = 0, bound: dict[str, str] | None = None
) -> Symbol:
    """With a dark edge, so that a white or pale line shows on any map."""
    shared = {"offset": offset_mm, "capstyle": "flat", "joinstyle": "round"}
    edge = qml.layer(
        "SimpleLine", bound, line_color="90,90,90,255", line_width=width_mm + 0.25, **shared
    )
    return "line", edge + qml.layer(
        "SimpleLine", bound, line_color=colour, line_width=width_mm, **shared
    )
