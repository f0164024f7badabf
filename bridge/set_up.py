"""Sets the engine up from inside QGIS."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtCore import QLockFile
from qgis.PyQt.QtNetwork import QNetworkProxy

from ..core.common.errors import UserError
from ..core.common.locations import cache_folder
from ..core.common.programs import EXIFTOOL_VARIABLE
from ..core.common.progress import Progress
from . import environment
from .process import Cancelled

PYTHON_SETTING = "road_asset_mapper/python"
WHEELS_SETTING = "road_asset_mapper/wheels"
EXIFTOOL_SETTING = "road_asset_mapper/exiftool"


def ensure_engine(
    progress: Progress, cancelled: Callable[[], bool], further_parts: Sequence[str] = ()
) -> None:
    parts = [environment.ENGINE, *further_parts]
    if all(map(environment.is_ready, parts)):
        return
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"The engine's folder {cache_folder()} cannot be made ({error.strerror}). Name another "
            "in the environment variable ROAD_ASSET_MAPPER_HOME."
        ) from error
    lock = QLockFile(str(cache_folder() / "set-up.lock"))  # two runs may start at once
    lock.setStaleLockTime(0)
    while not lock.tryLock(200) and lock.error() == QLockFile.LockError.LockFailedError:
        if cancelled():
            raise Cancelled
    try:
        for part in parts:
            environment.set_up(part, progress, cancelled, engine_variables())
    finally:
        lock.unlock()


def engine_variables() -> dict[str, str]:
    """What the user has set in QGIS, as the environment variables that the engine reads."""
    keys = {
        environment.PYTHON_VARIABLE: PYTHON_SETTING,
        environment.WHEELS_VARIABLE: WHEELS_SETTING,
        EXIFTOOL_VARIABLE: EXIFTOOL_SETTING,
    }
    chosen = {name: value for name, key in keys.items() if (value := QgsSettings().value(key, ""))}
    return chosen | proxy_variables()


def proxy_variables() -> dict[str, str]:
    proxy = QgsNetworkAccessManager.instance().fallbackProxy()
    web = (QNetworkProxy.ProxyType.HttpProxy, QNetworkProxy.ProxyType.HttpCachingProxy)
    if proxy.type() not in web or not proxy.hostName():
        return {}
    login = f"{quote(proxy.user(), '')}:{quote(proxy.password(), '')}@" if proxy.user() else ""
    address = f"http://{login}{proxy.hostName()}:{proxy.port()}"
    return {"PIP_PROXY": address, "HTTPS_PROXY": address}  # for packages, and for models
