"""QGIS styles for the layers, built from the class lists. Standard library only."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

from ..classes import MARKING_CLASSES, SIGN_CLASSES

_RED, _BLUE, _AMBER = "205,32,44,255", "20,92,176,255", "250,196,30,255"
_WHITE, _DARK, _GREY = "255,255,255,255", "35,35,35,255", "130,130,130,255"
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
# Panels on one post would hide each other, so each is drawn above the one below it.
_STACKED = (
    "array(0, -4.6 * coalesce(array_find(array_agg(asset_id, group_by:=support_id, "
    "order_by:=height_m), asset_id), 0))"
)


def style_for(layer: str) -> str | None:
    """The QML of an inventory layer, if it has one."""
    if layer == "signs":
        symbols = [_sign_symbol(name) for name in (*SIGN_CLASSES, "other")]
        return _document(
            _by_class(SIGN_CLASSES, symbols),
            "replace(class, '_', ' ') || coalesce(' ' || legend, '')",
        )
    if layer == "markings":
        colours = [_MARKING_COLOURS[name] for name in (*MARKING_CLASSES, "other")]
        fills = [
            (
                "fill",
                _layer("SimpleFill", color=f"{c},170", outline_color=f"{c},255", outline_width=0.4),
            )
            for c in colours
        ]
        return _document(_by_class(MARKING_CLASSES, fills), "replace(class, '_', ' ')")
    marker = {
        "track": _marker("circle", 0.8, "150,150,150,255", "0,0,0,0"),
        "frames": _marker("arrowhead", 1.8, _GREY, "90,90,90,255", 0.25, angle="heading - 90"),
        "supports": _marker("circle", 1.2, _DARK, _WHITE),
        "unlocated": _marker("cross2", 2.6, _DARK, "225,110,0,255", 0.6),
    }.get(layer)
    if marker is None:
        return None
    renderer = f'<renderer-v2 type="singleSymbol">{_symbols([("marker", marker)])}</renderer-v2>'
    return _document(renderer, "class || ': ' || reason" if layer == "unlocated" else "")


def _sign_symbol(name: str) -> tuple[str, str]:
    shape, turn, fill, rim = _SIGN_SYMBOLS[name]
    pointer = _layer(
        "SimpleMarker", {"angle": "facing"}, name="triangle", size=1.9, color=_DARK,
        outline_style="no", offset="0,-3.1",
    )  # fmt: skip
    size = 5.2 if "triangle" in shape else 4.6 if shape == "diamond" else 3.8
    offset = _STACKED.replace("-4.6", "4.6") if turn else _STACKED
    face = _layer(
        "SimpleMarker", {"offset": offset}, name=shape, size=size, angle=turn, color=fill,
        outline_color=rim, outline_width=0.35 if rim == _WHITE else 0.7, joinstyle="round",
    )  # fmt: skip
    return "marker", pointer + face


def _marker(shape: str, size: float, fill: str, rim: str, rim_mm: float = 0.2, **bound: str) -> str:
    return _layer(
        "SimpleMarker",
        bound,
        name=shape,
        size=size,
        color=fill,
        outline_color=rim,
        outline_width=rim_mm,
    )


def _layer(kind: str, bound: dict[str, str] | None = None, **values: object) -> str:
    properties = {
        key: {"active": True, "type": 3, "expression": expression}
        for key, expression in (bound or {}).items()
    }
    return (
        f'<layer class="{kind}" enabled="1">{_option("", {k: str(v) for k, v in values.items()})}'
        f"<data_defined_properties>{_option('', {'type': 'collection', 'properties': properties})}"
        "</data_defined_properties></layer>"
    )


def _option(name: str, value: object) -> str:
    if isinstance(value, dict):
        entries = "".join(_option(key, entry) for key, entry in value.items())
        return f'<Option name="{name}" type="Map">{entries}</Option>'
    kind = {bool: "bool", int: "int"}.get(type(value), "QString")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return f'<Option name="{name}" type="{kind}" value="{escape(text)}"/>'


def _symbols(symbols: Sequence[tuple[str, str]]) -> str:
    return "<symbols>{}</symbols>".format(
        "".join(
            f'<symbol name="{number}" type="{kind}" alpha="1">{layers}</symbol>'
            for number, (kind, layers) in enumerate(symbols)
        )
    )


def _by_class(classes: Sequence[str], symbols: Sequence[tuple[str, str]]) -> str:
    """The last symbol is for classes of a user's own model."""
    categories = "".join(
        f'<category value="{name}" symbol="{number}" render="true" '
        f'label="{name.replace("_", " ").capitalize() or "Any other class"}"/>'
        for number, name in enumerate((*classes, ""))
    )
    return (
        f'<renderer-v2 type="categorizedSymbol" attr="class"><categories>{categories}</categories>'
        f"{_symbols(symbols)}</renderer-v2>"
    )


def _document(renderer: str, title: str) -> str:
    return (
        '<qgis version="3.40.0" styleCategories="Symbology|Fields|Forms">'
        f"{renderer}<previewExpression>{escape(title)}</previewExpression></qgis>"
    )
