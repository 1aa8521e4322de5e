"""Networks in 8-bit integers, which run about 2.5 times as fast."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx
from onnxruntime import quantization

from myotag.core.arrays import Images

# The training steps whose inputs set the ranges. They are far enough apart to show other sequences.
CALIBRATION_STEPS = range(0, 200, 25)


class _Batches(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, batches: Iterable[Images]) -> None:
        self._batches = ({"inputs": batch} for batch in batches)

    def get_next(self) -> dict[str, Images] | None:
        return next(self._batches, None)


def quantised(exported: bytes, batches: Iterable[Images]) -> bytes:
    """An exported network, with each layer's range taken from these inputs.

    The layers that give the outputs stay as they are, since borders are placed between their values.
    """
    model = onnx.load_from_string(exported)
    last = [
        node.name
        for node in model.graph.node
        if node.name.startswith(("/head/head.1", "/head/head.2", "/ends", "/judge"))
    ]
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            model,
            path := Path(folder, "network.onnx"),
            _Batches(batches),
            per_channel=True,
            # With weights of 7 bits, no sum overflows on processors that lack instructions for 8.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=last,
            calibrate_method=quantization.CalibrationMethod.Percentile,
            extra_options={"CalibPercentile": 99.999},
        )
        return path.read_bytes()
