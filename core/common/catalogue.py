"""What each type of sign is called and means, by country."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from .classes import SIGN, class_for
from .errors import UserError
from .inventory.file import Inventory
from .locations import RESOURCES
from .schema import BY_HAND, UNKNOWN_TYPE, UNREAD
from .text_tables import check_size, is_missing, read_rows

Entry = dict[str, str]
LEGEND_KINDS = ("speed", "weight", "size", "length", "distance", "text")
SPEED_LIMIT = "regulatory--maximum-speed-limit-"  # and then the speed
SPEED_ZONE = "regulatory--speed-limit-zone"
# Panels without a standard face have a kind for a type. Each stands for the types that begin so.
KINDS = {
    "information--directions": ("information--directions", "information--highway-directions"),
    "information--street-name-one-line": ("information--street-name",),
    "complementary--texts": ("complementary--texts",),
}
# A type gives a code and a rule, so a wrong one does harm. A kind gives neither.
_SURE_OF_TYPE, _SURE_OF_KIND = 0.8, 0.5
_MAX_BYTES = 4 * 2**20
_COUNTRY_NAMES = {"ITALY": "IT", "GERMANY": "DE", "FRANCE": "FR", "POLAND": "PL", "UK": "GB"}
_COUNTRY_NAMES |= {"UNITED KINGDOM": "GB", "USA": "US", "UNITED STATES": "US"}
_VIENNA_STYLE = set(
    "AL AT BA BE BG BY CH CY CZ DE DK EE ES FI FR GB GR HR HU IS IT LT LU LV MD ME MK MT NL NO PL "
    "PT RO RS RU SE SI SK TR UA".split()
)
_IN_MILES = ("US", "GB")
_COMPASS = "north north-east east south-east south south-west west north-west".split()
# Where the class alone says what a sign means.
_TYPE_OF_CLASS = {
    "stop": "regulatory--stop",
    "give_way": "regulatory--yield",
    "no_entry": "regulatory--no-entry",
    "pedestrian_crossing": "information--pedestrians-crossing",
}
_SIGNAL = {"name": "Traffic light", "osm": "highway=traffic_signals", "rule": "must obey a signal"}
_VERBS = {"warning": "is warned", "regulatory": "must observe"}


@dataclass(frozen=True)
class Catalogue:
    country: str = ""
    additions: Sequence[Entry] = field(default=())  # a user's rows; filled cells override ours

    @cached_property
    def entries(self) -> dict[str, Entry]:
        entries = dict(_shipped_entries())
        for row in self.additions:
            filled = {column: text for column, text in row.items() if text}
            entries[row["type"]] = entries.get(row["type"], {}) | filled
        return entries

    @property
    def speed_unit(self) -> str:
        """Empty without a country: the same face means miles in one and kilometres in another."""
        return "mph" if self.country in _IN_MILES else "km/h" if self.country else ""

    def entry(self, sign_type: str | None, asset_class: str | None = "") -> Entry:
        if asset_class == "traffic_light":
            return _SIGNAL
        if sign_type in (None, "", UNKNOWN_TYPE):
            sign_type = _TYPE_OF_CLASS.get(asset_class or "")
        return self.entries.get(sign_type or "", {})

    def plausibility(self, sign_type: str) -> float:
        """How much likelier than elsewhere this type is in the country."""
        entry = self.entry(sign_type)
        style = "us" if self.country == "US" else "vienna" if self.country in _VIENNA_STYLE else ""
        if entry.get(self.country.lower()):
            return 2.0
        return 0.02 if style and entry.get("style", "") not in ("", style) else 1.0

    def types_with_code(self, code: str) -> list[str]:
        """Dots and hyphens in a code count alike, as file names mix them."""
        column, spelt = self.country.lower(), code.replace(".", "-")
        codes = ((name, entry.get(column, "")) for name, entry in self.entries.items())
        return [name for name, own in codes if own and own.replace(".", "-") == spelt]

    def meaning(self, sign: Mapping[str, Any]) -> dict[str, Any]:
        """The fields that follow from a sign's class, type, legend, plate and facing."""
        entry, legend = self.entry(sign.get("type"), sign.get("class")), sign.get("legend") or ""
        plain = sign.get("type") if sign.get("type") != UNKNOWN_TYPE else ""
        name = entry.get("name") or (plain or sign.get("class") or "").split("--")[-1]
        name = name[:1].upper() + re.sub("[_-]", " ", name[1:]) if not entry else name
        verb = _VERBS.get(entry.get("type", "").split("--")[0], "is told")
        rule = entry.get("rule") or (f"{verb}: {name.lower()}" if entry else "")
        unit = self.speed_unit if entry.get("legend") == "speed" else ""
        value = f"{legend} {unit}".strip() if legend else "what the sign says (unread)"
        facing = sign.get("facing")
        travel = None if facing is None or is_missing(facing) else (round(facing) + 180) % 360
        who = "Traffic"
        if travel is not None:
            who = f"Traffic heading {_COMPASS[round(travel / 45) % 8]}"
        plate = f' (plate: "{sign["plate"]}")' if sign.get("plate") else ""
        key, text = next(iter(self.osm_tags(sign).items()), (None, None))
        return {
            "name": name or None,
            "code": entry.get(self.country.lower()) or None,
            "applies_to": travel,
            "rule": f"{who} {rule.replace('{}', value)}{plate}." if rule else None,
            "rule_key": key,
            "rule_value": text,
        }

    def osm_tags(self, sign: Mapping[str, Any]) -> dict[str, str]:
        """A tag that needs an unread legend is left out."""
        entry, value = self.entry(sign.get("type"), sign.get("class")), sign.get("legend") or ""
        if entry.get("legend") == "speed" and value and self.speed_unit == "mph":
            value += " mph"
        if entry.get("legend") != "text":  # OpenStreetMap leaves out metres and tonnes
            value = re.sub(r" t$", " st" if self.country == "US" else "", value).removesuffix(" m")
        pairs = (tag.split("=", 1) for tag in entry.get("osm", "").split(";") if "=" in tag)
        return {key: text.replace("{}", value) for key, text in pairs if value or "{}" not in text}

    def corrections(self, sign: Mapping[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
        """A reviewer's changes, with everything that follows from them."""
        changes = dict(changes)
        if "type" in changes:
            entry = self.entry(changes["type"])
            changes.setdefault("class", entry.get("class") or sign["class"])
        elif changes.get("class") not in (None, self.entry(sign["type"]).get("class")):
            changes["type"] = _TYPE_OF_CLASS.get(changes["class"], UNKNOWN_TYPE)
        if "legend" in changes:
            changes["legend_by"] = BY_HAND
            retyped = with_legend(changes.get("type", sign["type"]) or "", changes["legend"] or "")
            if retyped != sign["type"] and retyped in self.entries:
                changes["type"] = retyped
        elif "type" in changes:
            legend = legend_of_type(changes["type"] or "")
            unread = UNREAD if self.entry(changes["type"]).get("legend") else None
            changes |= {"legend": legend or None, "legend_by": BY_HAND if legend else unread}
        if "type" in changes:
            changes["type_score"] = None
        if "facing" in changes:
            changes["facing_by"] = BY_HAND
        derived = self.meaning({**sign, **changes})
        if "type" not in changes:  # an agency may have entered a code of its own
            del derived["code"]
        return derived | changes


def is_sure_of(sign_type: str, chance: float) -> bool:
    return chance >= (_SURE_OF_KIND if sign_type in KINDS else _SURE_OF_TYPE)


def legend_of_type(sign_type: str) -> str:
    value = re.search(r"speed[a-z-]*-(\d+)$", sign_type)
    return value[1] if value else ""


def with_legend(sign_type: str, legend: str) -> str:
    """The same type with another speed in its name."""
    return f"{sign_type.rsplit('-', 1)[0]}-{legend}" if legend_of_type(sign_type) else sign_type


def open_catalogue(country: str | None, own: Path | None) -> Catalogue:
    """From what a user typed and chose."""
    code = (country or "").strip().upper()
    code = _COUNTRY_NAMES.get(code, code)
    if code and not re.fullmatch("[A-Z]{2}", code):
        raise UserError(f'"{code[:40]}" is not a country. Give two letters, such as IT, DE or US.')
    if own:
        check_size(own, _MAX_BYTES)
    rows = [row for row in read_rows(own, ["type"]) if row["type"]] if own else []
    for row in rows:
        row["class"] = class_for(row.get("class", ""), SIGN) or row.get("class", "")
        row["legend"], row["style"] = (row.get(name, "").lower() for name in ("legend", "style"))
        if row["legend"] not in ("", *LEGEND_KINDS):
            raise UserError(
                f'`legend` of {row["type"]} in {own} is "{row["legend"][:40]}". Leave it empty, or '
                f"write one of {', '.join(LEGEND_KINDS)}."
            )
    return Catalogue(code, rows)


def catalogue_of(inventory: Inventory) -> Catalogue:
    """The one that it was made with."""
    return Catalogue(inventory.setting("country", ""), inventory.setting("catalogue", []))


@cache
def _shipped_entries() -> dict[str, Entry]:
    return {row["type"]: row for row in read_rows(RESOURCES / "catalogue.csv", ["type"])}
