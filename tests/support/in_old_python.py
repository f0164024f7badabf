"""Does in Python 3.9 what the plugin does inside QGIS. Usage: INVENTORY SCRATCH MODULE...

No QGIS with that Python can be installed here, so stand-ins take the place of its classes.
"""

import importlib
import runpy
import sys
from pathlib import Path
from types import ModuleType
from unittest.mock import MagicMock


class AnyClass(type):
    def __getattr__(cls, name):
        return MagicMock()


class AnyModule(ModuleType):
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return AnyClass(name, (), {"__init__": lambda *arguments, **options: None})


for name in ("qgis", "qgis.core", "qgis.gui", "qgis.PyQt", "processing"):
    sys.modules[name] = AnyModule(name)
for name in ("QtCore", "QtGui", "QtNetwork", "QtWidgets", "QtXml"):
    sys.modules[f"qgis.PyQt.{name}"] = AnyModule(name)
runpy.run_path(str(Path(__file__).resolve().parents[2] / "bridge" / "launch.py"))
for name in sys.argv[3:]:
    importlib.import_module(f"road_asset_mapper.{name}")

from road_asset_mapper.bridge import diagnostics, engine  # noqa: E402
from road_asset_mapper.core.common.camera_settings import parse_camera, presets  # noqa: E402
from road_asset_mapper.core.common.catalogue import Catalogue  # noqa: E402
from road_asset_mapper.core.common.inventory import opening, outputs, styles  # noqa: E402
from road_asset_mapper.core.common.progress import SILENT  # noqa: E402
from road_asset_mapper.core.common.review import actions, log, queue  # noqa: E402

assert sys.version_info[:2] == (3, 9)
inventory, scratch = Path(sys.argv[1]), Path(sys.argv[2])
assert all(parse_camera(name) for name in presets())
assert Catalogue("DE").types_with_code("206") == ["regulatory--stop"]
assert styles.style_for("signs")
reviewer = actions.Reviewer(inventory, "inspector")
reviewer.confirm(1)
reviewer.correct(2, {"type": "regulatory--yield"})
reviewer.reject(3)
reviewer.merge(1, [2])
assert log.undo(inventory, "inspector")[0] == "merge"
with opening.reading(inventory) as opened:
    assert [opened.asset(n)[1]["review"] for n in (1, 2, 3)] == [
        "confirmed",
        "corrected",
        "rejected",
    ]
    assert queue.build_queue(opened).reasons
values = {
    "INVENTORY": inventory,
    "SURVEY": sys.argv[1] + ".later.gpkg",
    "OUTPUT": scratch / "u.gpkg",
}
assert engine.run_job("mapping.update", values, scratch)["NOT_SEEN"] == 0
outputs.put_in_place(scratch / "u.gpkg", inventory, SILENT)
assert "openvino==" in diagnostics.diagnostics({})
