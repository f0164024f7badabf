"""Signs as an OpenStreetMap file, to check in an editor. The file forbids its own upload."""

from __future__ import annotations

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent  # nosec B405

import numpy as np

from ...base.tables import Table, groups
from ...common.catalogue import Catalogue, legend_of_type
from ...common.errors import UserError

# What belongs on a node beside the road. Other tags describe the road, and go into a note.
_ON_A_SIGN = ("max", "min", "hazard", "city_limit", "overtaking")


def write_osm(signs: Table, catalogue: Catalogue, path: Path) -> int:
    """One node for the panels of a post that face one way. Returns how many."""
    if not catalogue.country:
        raise UserError("OpenStreetMap tags need a country, for codes and units. Enter one.")
    signs = signs.take(np.isfinite(signs.lon_lat[:, 0]))
    root, places = (
        Element("osm", version="0.6", upload="never", generator="Road Asset Mapper"),
        signs.lon_lat,
    )
    posts = np.where(np.isnan(signs["support_id"]), -np.arange(len(signs)) - 1, signs["support_id"])
    for rows in groups(posts):
        rows = rows[np.argsort(-signs["height_m"][rows])]
        while len(rows):
            alike = ~(np.cos(np.radians(signs["facing"][rows] - signs["facing"][rows[0]])) < 0.7)
            lon, lat = places[rows[0]]
            node = SubElement(
                root,
                "node",
                id=str(-len(root) - 1),
                lat=f"{lat:.7f}",
                lon=f"{(lon + 180) % 360 - 180:.7f}",
            )
            for key, text in _tags(signs.take(rows[alike]), catalogue).items():
                SubElement(node, "tag", k=key, v="".join(filter(str.isprintable, text))[:255])
            rows = rows[~alike]
    indent(root)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
    return len(root)


def _tags(panels: Table, catalogue: Catalogue) -> dict[str, str]:
    tags, names, notes = {}, [], []
    for sign in map(panels.row, range(len(panels))):
        if sign["qualifies"] == sign["qualifies"]:  # its words are on the sign above
            continue
        own, meaning = catalogue.osm_tags(sign), catalogue.meaning(sign)
        key, value = next(iter(own.items()), ("", ""))
        code = sign["code"] or meaning["code"]
        number = legend_of_type(sign["type"]) or (
            sign["legend"] and key[:3] in ("max", "min") and value
        )
        bracket = f"[{number}]" if number and not str(code).endswith(f"-{number}") else ""
        plain = value if key == "highway" else key if key.startswith(_ON_A_SIGN) else "yes"
        names.append(f"{catalogue.country}:{code}{bracket}" if code else plain)
        if sign["plate"]:  # the plain rule would be wrong
            tags["inscription"] = sign["plate"]
        else:
            tags |= {k: v for k, v in own.items() if k.startswith(_ON_A_SIGN)}
        notes.append(meaning["rule"] or meaning["name"] or "")
    if np.isfinite(facing := panels["facing"][0]):
        tags["direction"] = f"{round(facing) % 360}"
    return {"traffic_sign": ";".join(names) or "yes", **tags, "note": " ".join(notes)}
