"""Writes the modeler models in resources/models. Run it with `dev.py docs`."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.PyQt.QtCore import QPointF
from road_asset_mapper.core.common.locations import RESOURCES
from road_asset_mapper.processing_provider.provider import Provider

Source = QgsProcessingModelChildParameterSource
_SURVEY_INPUTS = ("FRONT", "REAR", "GPS", "FRONT_CAMERA", "REAR_CAMERA", "COUNTRY")


def new_model(name: str, help_text: str) -> Any:
    model = QgsProcessingModelAlgorithm(name, "Models", "models")
    model.setHelpContent({"ALG_DESC": help_text})
    return model


def add_step(
    model: Any,
    algorithm: str,
    inputs: tuple[str, ...],
    sources: dict[str, Any],
    outputs: dict[str, str],
) -> None:
    """`inputs` become the model's own; `outputs` leads from the step's names to the model's."""
    child, row = (
        QgsProcessingModelChildAlgorithm(f"roadassets:{algorithm}"),
        len(model.childAlgorithms()),
    )
    child.setChildId(algorithm)
    child.setDescription(child.algorithm().displayName())
    child.setPosition(QPointF(460, 200 + 260 * row))
    for name in inputs:
        component = QgsProcessingModelParameter(name)
        component.setPosition(QPointF(130, 50 + 60 * len(model.parameterComponents())))
        model.addModelParameter(child.algorithm().parameterDefinition(name).clone(), component)
        child.addParameterSources(name, [Source.fromModelParameter(name)])
    for name, source in sources.items():
        child.addParameterSources(name, [source])
    named = {}
    for place, (own, title) in enumerate(outputs.items()):
        named[title] = output = QgsProcessingModelOutput(title, title)
        output.setChildId(algorithm)
        output.setChildOutputName(own)
        output.setPosition(QPointF(780, 200 + 260 * row + 55 * place))
    child.setModelOutputs(named)
    model.addChildAlgorithm(child)
    model.setParameterOrder([p.name() for p in model.parameterDefinitions()])


def main() -> None:
    recipe = new_model(
        "Source paper's recipe",
        "Maps a survey with the source paper's frame spacing: 13 m in front and 6.5 m at the rear. "
        "That gives few views of each sign, so more of them stay unlocated than with Map survey's "
        "own spacing.",
    )
    spacings = {
        "FRONT_SPACING": Source.fromStaticValue(13.0),
        "REAR_SPACING": Source.fromStaticValue(6.5),
    }
    add_step(
        recipe,
        "mapsurvey",
        (*_SURVEY_INPUTS, "SIGN_MODEL", "MARKING_MODEL"),
        spacings,
        {"OUTPUT": "Inventory"},
    )
    audit = new_model(
        "Survey to accuracy report", "Maps a survey, and assesses its signs against ground truth."
    )
    add_step(audit, "mapsurvey", _SURVEY_INPUTS, {}, {"OUTPUT": "Inventory"})
    layers = {
        "INVENTORY": Source.fromChildOutput("mapsurvey", "SIGNS"),
        "UNLOCATED": Source.fromChildOutput("mapsurvey", "UNLOCATED"),
    }
    outputs = {"REPORT": "Report", "MISSED": "Missed", "FALSE": "False"}
    add_step(
        audit,
        "assessaccuracy",
        ("TRUTH", "RADIUS", "FACING_TOLERANCE", "SEGMENTS"),
        layers,
        outputs,
    )
    for name, model in (("papers_recipe", recipe), ("survey_to_accuracy_report", audit)):
        model.toFile(str(RESOURCES / "models" / f"{name}.model3"))


if __name__ == "__main__":
    application, provider = QgsApplication([], False), Provider()
    application.processingRegistry().addProvider(provider)
    main()
