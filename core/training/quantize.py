"""Makes the INT8 twin of a model, for CPUs without bf16."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from ..common.files import scratch_folder
from ..survey.recognition.runtime import int8_twin


def quantize(model_path: Path, pictures: Iterable[np.ndarray]) -> None:
    """The pictures are like those that the model is given, and all of one size."""
    import onnx
    from onnx import numpy_helper
    from onnxruntime import quantization

    model = onnx.load(model_path)
    graph = model.graph
    halved = {t.name: t for t in graph.initializer if t.name.endswith(".fp16")}
    for cast in [node for node in graph.node if node.input and node.input[0] in halved]:
        values = numpy_helper.to_array(halved[cast.input[0]]).astype(np.float32)
        halved[cast.input[0]].CopyFrom(numpy_helper.from_array(values, cast.output[0]))
        graph.node.remove(cast)
    # The layers that give boxes and scores lose the most, and save the least.
    final = [node.name for node in graph.node if re.search(r"cv\d\.\d\.2/Conv|/dfl/", node.name)]
    batches = (
        {graph.input[0].name: picture[None, ..., ::-1].transpose(0, 3, 1, 2) / np.float32(255)}
        for picture in pictures
    )
    with scratch_folder() as scratch:
        onnx.save(model, plain := scratch / "plain.onnx")
        quantization.quantize_static(
            plain,
            int8_twin(model_path),
            SimpleNamespace(get_next=lambda: next(batches, None)),
            op_types_to_quantize=["Conv"],
            nodes_to_exclude=final,
            per_channel=True,
            reduce_range=True,  # full-range weights overflow on CPUs without VNNI
            activation_type=quantization.QuantType.QUInt8,
            extra_options={
                "OpTypesToExcludeOutputQuantization": ["Conv"],
                "QuantizeBias": False,
                "CalibMovingAverage": True,
            },
        )
    twin = onnx.load(int8_twin(model_path))
    twin.graph.ClearField("value_info")
    onnx.save(twin, int8_twin(model_path))
