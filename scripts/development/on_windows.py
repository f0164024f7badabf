"""Does what QGIS would do, in its Windows Python: sets the engine up. Then runs the tests there.

Usage: python.exe on_windows.py PLUGINS_FOLDER [PYTEST ARGS]

Without arguments for pytest, it starts from no engine at all.
"""

from __future__ import annotations

import os
import subprocess
import sys

if __name__ == "__main__":
    plugins, *arguments = sys.argv[1:]
    sys.path[0] = plugins
    from road_asset_mapper.bridge import engine, environment
    from road_asset_mapper.core.common.errors import UserError
    from road_asset_mapper.core.common.locations import cache_folder
    from road_asset_mapper.scripts.development.workplace import DEV_TOOLS, LOG

    if not arguments:
        environment.remove()
    try:
        for part in (environment.ENGINE, environment.TRAIN, DEV_TOOLS):
            environment.set_up(part, LOG)
    except UserError as error:
        sys.exit(str(error))
    if not any(word.startswith("tests") for word in arguments):
        arguments += ["tests/windows", "tests/engine"]
    variables = {**os.environ, "PYTHONPATH": plugins, "ROAD_ASSET_TEST_WINE": "1"}
    variables["PYTHONPYCACHEPREFIX"] = str(cache_folder() / "bytecode")
    del variables["PYTHONDONTWRITEBYTECODE"]
    sys.exit(subprocess.call([engine.python(), "-m", "pytest", *arguments], env=variables))
