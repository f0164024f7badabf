"""Road Asset Mapper: from dashcam footage to a map of traffic signs and road markings."""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .plugin import RoadAssetMapperPlugin

    return RoadAssetMapperPlugin(iface)
