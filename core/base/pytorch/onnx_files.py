"""Turns trained weights into compact ONNX files that describe themselves."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import UserError
from ...common.files import scratch_folder
from .torch_setup import ultralytics


def open_weights(path: Path) -> Any:
    """An Ultralytics model from a .pt file, without running anything that the file carries."""
    library = ultralytics()
    try:
        return library.YOLO(str(path))
    except Exception as error:  # unpickling fails in as many ways as a file can be wrong
        raise UserError(
            f"{path} is damaged, is not an Ultralytics model, or holds program code, which is "
            "never run. Choose the best.pt of an Ultralytics training run, or an ONNX export."
        ) from error


def untrained(architecture: str) -> Any:
    library = ultralytics()
    return (library.RTDETR if "rtdetr" in architecture else library.YOLO)(f"{architecture}.yaml")


def export_weights(
    weights: Path, output: Path, metadata: dict[str, str], halve: bool = True
) -> None:
    with scratch_folder() as scratch:
        # Ultralytics writes beside its input, which may be read-only.
        model = open_weights(Path(shutil.copyfile(weights, scratch / "model.pt")))
        if model.task not in ("detect", "segment"):
            raise UserError(
                f"{weights} is a {model.task} model. Choose a detection or segmentation model."
            )
        transformer = "RTDETR" in type(model.model.model[-1]).__name__
        size = model.overrides.get("imgsz", 640)
        exported = model.export(format="onnx", imgsz=size, dynamic=not transformer, device="cpu")
        described = getattr(model.model, "road_asset_metadata", {})
        save_compact(Path(exported), output, {**described, **metadata}, halve)


def save_compact(source: Path, output: Path, metadata: dict[str, str], halve: bool = True) -> None:
    """Copy an ONNX file with our metadata. Halved weights are stored as fp16, used as fp32."""
    import onnx
    from onnx import helper, numpy_helper

    model = onnx.load(source)
    graph, casts = model.graph, []
    weights = {node.input[1] for node in graph.node if node.op_type in ("Conv", "Gemm")}
    for tensor in graph.initializer:
        values = numpy_helper.to_array(tensor)
        if halve and tensor.name in weights and values.dtype == np.float32:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.fp16"))
            casts.append(helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    nodes = [*casts, *graph.node]
    graph.ClearField("node")
    graph.node.extend(nodes)
    graph.ClearField("value_info")
    # The exporter's description holds paths of the computer that trained the model.
    kept = {item.key: item.value for item in model.metadata_props if item.key != "description"}
    helper.set_model_props(model, {**kept, **metadata})
    output.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, output)
