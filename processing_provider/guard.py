"""Refuses, before anything runs, an output that would destroy an input or an inventory."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgis.core import QgsDataSourceUri, QgsProcessingContext

from ..bridge import layers
from ..core.common.inventory.outputs import refuse_inputs, refuse_inventory

Place = tuple[Path, str]  # a file, and one table in it or else all of it


def refuse_harmful_outputs(
    algorithm: Any, parameters: dict[str, Any], context: QgsProcessingContext
) -> None:
    inputs = dict(_inputs(algorithm, parameters, context))
    for name, (file, table) in _outputs(algorithm, parameters, context):
        is_an_inventory = name == algorithm.INVENTORY_OUTPUT
        # An inventory can be changed in place, and a further table can be added to any GeoPackage.
        at_risk = (
            path
            for key, (path, own_table) in inputs.items()
            if not (is_an_inventory and key == "INVENTORY")
            and (not table or table.lower() == (own_table or path.stem).lower())
        )
        refuse_inputs(file, at_risk)
        if not is_an_inventory:
            refuse_inventory(file, table)


def _inputs(
    algorithm: Any, parameters: dict[str, Any], context: QgsProcessingContext
) -> Iterator[tuple[str, Place]]:
    for definition in algorithm.parameterDefinitions():
        name, kind = definition.name(), definition.type()
        if not parameters.get(name):
            continue
        if kind == "source":
            file, table = layers.place_of_input(parameters[name], context)
            yield from [(name, (file, table))] if file else []
        elif kind == "multilayer":
            for index, text in enumerate(algorithm.parameterAsFileList(parameters, name, context)):
                yield f"{name} {index}", (Path(text), "")
        elif kind in ("string", "file"):
            yield name, (Path(algorithm.plain_value(definition, parameters, context)), "")


def _outputs(
    algorithm: Any, parameters: dict[str, Any], context: QgsProcessingContext
) -> Iterator[tuple[str, Place]]:
    for definition in algorithm.destinationParameterDefinitions():
        name = definition.name()
        given: Any = parameters.get(name)
        if definition.type() != "sink":
            if text := given and algorithm.parameterAsFileOutput(parameters, name, context):
                yield name, (algorithm.final_name(Path(text).absolute()), "")
            continue
        given = given.sink.staticValue() if hasattr(given, "sink") else given
        if hasattr(given, "valueAsString"):  # an expression
            given, _ = given.valueAsString(context.expressionContext(), "")
        if isinstance(given, str) and given:
            yield name, _place_of_sink(given)


def _place_of_sink(destination: str) -> Place:
    if destination.startswith("ogr:"):
        address = QgsDataSourceUri(destination.removeprefix("ogr:"))
        return Path(address.database() or address.param("dbname")), address.table()
    file = Path(destination.partition("|")[0])
    # QGIS adds the ending itself, and then replaces the whole file.
    return (file if file.suffix else file.with_name(f"{file.name}.gpkg")), ""
