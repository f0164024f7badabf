"""Writes QGIS's style format."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape

Symbol = tuple[str, str]  # its kind, and its layers
_TEXT = "attributeEditorTextElement"


def layer(kind: str, bound: Mapping[str, str] | None = None, **values: object) -> str:
    """One layer of a symbol. `bound` holds the expressions of data-defined properties."""
    plain = option("", {key: str(value) for key, value in values.items()})
    return f'<layer class="{kind}" enabled="1">{plain}{_bound(bound or {})}</layer>'


def single(symbol: Symbol) -> str:
    return f'<renderer-v2 type="singleSymbol">{_symbols([symbol])}</renderer-v2>'


def categorized(field: str, symbols: Mapping[str, Symbol]) -> str:
    """The value "" stands for any other."""
    categories = "".join(
        f'<category value="{name}" symbol="{number}" render="true" '
        f'label="{name.replace("_", " ").capitalize() or "Any other"}"/>'
        for number, name in enumerate(symbols)
    )
    return (
        f'<renderer-v2 type="categorizedSymbol" attr="{field}"><categories>{categories}'
        f"</categories>{_symbols(list(symbols.values()))}</renderer-v2>"
    )


def form(
    tabs: Mapping[str, Sequence[str]],
    choices: Mapping[str, Sequence[str]],
    editable: Sequence[str],
    heading_html: str,
) -> str:
    """Fields in tabs below a heading. Only `editable` ones can be changed."""
    fields = [name for names in tabs.values() for name in names]
    widgets = "".join(
        f'<field name="{name}"><editWidget type="ValueMap"><config>'
        + option("", {"map": [{value.replace("_", " "): value} for value in values]})
        + "</config></editWidget></field>"
        for name, values in choices.items()
    )
    pages = "".join(
        f'<attributeEditorContainer name="{title}" type="Tab" showLabel="1">'
        + "".join(f'<attributeEditorField name="{name}" showLabel="1"/>' for name in names)
        + "</attributeEditorContainer>"
        for title, names in tabs.items()
    )
    locks = "".join(f'<field name="{n}" editable="{int(n in editable)}"/>' for n in fields)
    heading = f'<{_TEXT} name="" showLabel="0">{escape(heading_html)}</{_TEXT}>'
    return (
        f"<fieldConfiguration>{widgets}</fieldConfiguration><editorlayout>tablayout</editorlayout>"
        f"<attributeEditorForm>{heading}{pages}</attributeEditorForm><editable>{locks}</editable>"
    )


def labels(expression: str) -> str:
    return (
        '<labeling type="simple"><settings><text-style isExpression="1" fontSize="8" '
        f'fieldName="{escape(expression)}"><text-buffer bufferDraw="1" bufferSize="0.8"/>'
        '</text-style><placement placement="2"/></settings></labeling>'
    )


def document(renderer: str, title: str = "", tip_html: str = "", further: str = "") -> str:
    categories = "Symbology|Fields|Forms|MapTips|Labeling|LayerConfiguration"
    labelled = int("<labeling" in further)
    return (
        f'<qgis version="3.40.0" styleCategories="{categories}" labelsEnabled="{labelled}">'
        f"{renderer}{further}<previewExpression>{escape(title)}</previewExpression>"
        f'<mapTip enabled="1">{escape(tip_html)}</mapTip></qgis>'
    )


def option(name: str, value: object) -> str:
    named = f' name="{escape(name)}"' if name else ""
    if isinstance(value, dict):
        return f'<Option{named} type="Map">{"".join(option(*i) for i in value.items())}</Option>'
    if isinstance(value, list):
        return f'<Option{named} type="List">{"".join(option("", v) for v in value)}</Option>'
    kind = {bool: "bool", int: "int"}.get(type(value), "QString")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return f'<Option{named} type="{kind}" value="{escape(text)}"/>'


def _bound(expressions: Mapping[str, str]) -> str:
    properties = {
        key: {"active": True, "type": 3, "expression": e} for key, e in expressions.items()
    }
    collection = option("", {"type": "collection", "properties": properties})
    return f"<data_defined_properties>{collection}</data_defined_properties>"


def _symbols(symbols: Sequence[Symbol]) -> str:
    listed = (
        f'<symbol name="{number}" type="{kind}" alpha="1">{layers}</symbol>'
        for number, (kind, layers) in enumerate(symbols)
    )
    return f"<symbols>{''.join(listed)}</symbols>"
