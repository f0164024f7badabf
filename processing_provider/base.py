"""What every algorithm does: hand its parameters to the engine, and deliver what comes back."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsVariantUtils,
)
from qgis.PyQt.QtGui import QIcon

from ..bridge import environment, layers
from ..bridge.engine import run_job
from ..bridge.process import Cancelled
from ..bridge.set_up import engine_variables, ensure_engine
from ..bridge.translation import tr
from ..core.common.errors import UserError
from ..core.common.files import check_writable, publish, scratch_folder
from ..core.common.inventory.outputs import put_in_place
from ..core.common.locations import RESOURCES
from ..core.common.progress import Progress
from ..core.common.schema import Layout
from .guard import refuse_harmful_outputs
from .loading import style_on_completion

Values = dict[str, Any]
SURVEY, STEPS, ACCEPTANCE, MEANING, TRAINING = (
    "survey",
    "steps",
    "acceptance",
    "meaning",
    "training",
)


class EngineAlgorithm(QgsProcessingAlgorithm):
    ID: str
    GROUP: str
    JOB: str  # a function in core.jobs
    SINKS: dict[str, Layout] = {}
    CRS_FROM = ""  # the input whose CRS the sinks take
    JOINS_TO = ""  # the input to whose features the sink's fields are added
    INVENTORY_OUTPUT = ""  # the output that is an inventory, and so may take the place of one
    NEEDS_TRAINING_TOOLS = False

    def name(self) -> str:
        return self.ID

    def groupId(self) -> str:
        return self.GROUP

    def group(self) -> str:
        return {
            SURVEY: tr("Survey"),
            STEPS: tr("Survey steps"),
            ACCEPTANCE: tr("Acceptance and hand-over"),
            MEANING: tr("Rules and parking"),
            TRAINING: tr("Training"),
        }[self.GROUP]

    def icon(self) -> QIcon:
        return QIcon(str(RESOURCES / "icon.svg"))

    def createInstance(self) -> EngineAlgorithm:
        return type(self)()

    def needs_training_tools(self, values: Values) -> bool:
        models = [values.get("SIGN_MODEL"), values.get("MARKING_MODEL"), *values.get("MODELS", [])]
        in_torch = (str(m).lower().endswith(".pt") and Path(str(m)).is_file() for m in models)
        return self.NEEDS_TRAINING_TOOLS or any(in_torch)

    def _further_parts(self, values: Values) -> list[str]:
        parts = [environment.TRAIN] if self.needs_training_tools(values) else []
        return [*parts, environment.CLUSTER] if values.get("SCHEDULER") else parts

    def declare(self) -> list[Any]:
        """The parameters, and any further outputs."""
        raise NotImplementedError

    def initAlgorithm(self, config: Values | None = None) -> None:
        for item in self.declare():
            (self.addParameter if hasattr(item, "isDestination") else self.addOutput)(item)

    def processAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        progress = _progress(feedback)
        try:
            with scratch_folder() as scratch:
                refuse_harmful_outputs(self, parameters, context)
                sources = self._sources(parameters, context)
                values, targets = self._prepare(parameters, sources, context, feedback, scratch)
                ensure_engine(progress, feedback.isCanceled, self._further_parts(values))
                results = run_job(
                    self.JOB, values, scratch, progress, feedback.isCanceled, engine_variables()
                )
                results |= self._fill_sinks(values, sources, parameters, context, feedback)
                for name, target in targets.items():
                    results |= self.deliver(
                        name, values[name], self.final_name(target), context, progress
                    )
        except Cancelled:
            raise QgsProcessingException(tr("Cancelled. Nothing was written.")) from None
        except UserError as error:
            raise QgsProcessingException(str(error)) from None
        return results

    def final_name(self, target: Path) -> Path:
        return target

    def deliver(
        self,
        name: str,
        draft: Path,
        target: Path,
        context: QgsProcessingContext,
        progress: Progress,
    ) -> Values:
        if name == self.INVENTORY_OUTPUT:
            put_in_place(draft, target, progress)
        else:
            publish(draft, target)
        return {name: str(target)}

    def _sources(self, parameters: Values, context: QgsProcessingContext) -> Values:
        """The layer inputs that were given."""
        sources = {}
        for name in (d.name() for d in self.parameterDefinitions() if d.type() == "source"):
            source = self.parameterAsSource(parameters, name, context)
            if source is None and parameters.get(name):
                raise UserError(self.invalidSourceError(parameters, name))
            if source is not None:
                # It is read twice, and a database may give its rows in another order each time.
                sources[name] = layers.Snapshot(source) if name == self.JOINS_TO else source
        return sources

    def _prepare(
        self,
        parameters: Values,
        sources: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
        scratch: Path,
    ) -> tuple[Values, dict[str, Path]]:
        """The engine's values, and where each file that it drafts in `scratch` finally goes."""
        values: Values = {}
        targets = {}
        for definition in self.parameterDefinitions():
            name, kind = definition.name(), definition.type()
            if kind == "sink":
                values[name] = scratch / f"out_{name}.gpkg"
            elif definition.isDestination():
                if target := self.parameterAsFileOutput(parameters, name, context):
                    targets[name] = Path(target).absolute()
                    check_writable(targets[name])
                suffix = (
                    "" if kind == "folderDestination" else f".{definition.defaultFileExtension()}"
                )
                if target or name == "OUTPUT":
                    values[name] = scratch / f"out_{name}{suffix}"
                    values[f"{name}_TARGET"] = target and self.final_name(targets[name])
            elif kind == "source":
                if (source := sources.get(name)) is not None:
                    values[name] = scratch / f"in_{name}.gpkg"
                    layers.export_source(source, values[name], context, feedback.isCanceled)
                    values[f"{name}_NAME"] = source.sourceName()
                    values[f"{name}_FILE"] = layers.place_of_input(parameters[name], context)[0]
            else:
                values[name] = self.plain_value(definition, parameters, context)
        return values, targets

    def plain_value(
        self, definition: Any, parameters: Values, context: QgsProcessingContext
    ) -> Any:
        name, kind = definition.name(), definition.type()
        if kind == "number":
            given = parameters.get(name)
            if (
                given is None
                or given == ""
                or (not hasattr(given, "valueAsDouble") and QgsVariantUtils.isNull(given))
            ):
                return definition.defaultValue()
            return self.parameterAsDouble(parameters, name, context)
        if kind == "crs":
            crs = self.parameterAsCrs(parameters, name, context)
            return (
                crs.authid()
                if crs.authid().startswith("EPSG")
                else crs.toWkt(Qgis.CrsWktVariant.Preferred)
            )
        if kind == "field" and definition.allowMultiple():
            return self.parameterAsStrings(parameters, name, context)
        if kind == "multilayer":  # left empty, it holds one empty name
            return list(filter(None, self.parameterAsFileList(parameters, name, context)))
        read = {
            "enum": self.parameterAsEnumString,
            "boolean": self.parameterAsBoolean,
        }.get(kind) or self.parameterAsString
        value = read(parameters, name, context)
        # Windows' "Copy as path" adds quotes.
        return value.strip().strip('"') if isinstance(value, str) else value

    def _fill_sinks(
        self,
        values: Values,
        sources: Values,
        parameters: Values,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> Values:
        crs = QgsCoordinateReferenceSystem(layers.WGS84)
        if values.get(self.CRS_FROM):
            own = sources[self.CRS_FROM].sourceCrs()
            crs = own if own.isValid() else crs
        results: Values = {}
        for name, layout in self.SINKS.items():
            fields, geometry = layers.fields_of(layout), layers.geometry_of(layout)
            if self.JOINS_TO:
                source = sources[self.JOINS_TO]
                fields, geometry = layers.joined_fields(source, layout), source.wkbType()
            sink, written = self.parameterAsSink(parameters, name, context, fields, geometry, crs)
            if sink is None:
                continue
            results[name] = written
            whole = (
                layers.fill_joined(values[name], layout, sink, source, feedback.isCanceled)
                if self.JOINS_TO
                else layers.fill_sink(values[name], layout, sink, crs, context, feedback.isCanceled)
            )
            del sink  # closes the file
            if not whole:
                layers.delete_outputs(results.values())
                raise Cancelled
            style_on_completion(context, written, layout.name)
        return results


def _progress(feedback: QgsProcessingFeedback) -> Progress:
    def listener(event: str, value: Any) -> None:
        if event == "progress":
            feedback.setProgress(100 * value)
        elif event == "warning":
            feedback.pushWarning(value)
        else:
            feedback.pushInfo(value)

    return Progress(listener)
