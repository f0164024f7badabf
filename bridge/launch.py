"""The engine process's entry point. Loads the plugin's folder as `road_asset_mapper`."""

import importlib.util
import sys
from pathlib import Path

# At import, not under the guard below: the engine's own worker processes re-import this file.
_spec = importlib.util.spec_from_file_location(
    "road_asset_mapper", Path(__file__).resolve().parents[1] / "__init__.py"
)
if _spec and _spec.loader and _spec.name not in sys.modules:
    sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[_spec.name])

if __name__ == "__main__":
    importlib.import_module("road_asset_mapper.core.jobs.worker").main()
