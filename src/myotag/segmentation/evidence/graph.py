"""What the network in a model's file may hold. ONNX itself allows loops, and weights kept in other files."""

import math
from typing import TYPE_CHECKING

from myotag.segmentation.evidence.window import SIZE

if TYPE_CHECKING:
    from google.protobuf.message import Message

# Values that all layers together compute for one frame: a hundred times as many as in the bundled network.
MAX_VALUES = 2**28


def check_graph(content: bytes) -> None:
    """Raise ValueError unless the graph holds all its weights and makes one pass of a known size."""
    import onnx

    model = onnx.load_from_string(content)
    if model.functions or any(node.domain not in ("", "ai.onnx") for node in model.graph.node):
        raise ValueError("its network has operators that are not standard")
    _check_parts(model.graph)

    (inputs,) = model.graph.input
    batch, _, rows, columns = inputs.type.tensor_type.shape.dim
    batch.dim_value, rows.dim_value, columns.dim_value = 1, SIZE, SIZE
    # The sizes that the file claims count for nothing.
    model.graph.ClearField("value_info")
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    graph = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True).graph
    shapes = {
        value.name: [size.dim_value for size in value.type.tensor_type.shape.dim]
        for value in (*graph.value_info, *graph.output)
        if value.type.tensor_type.HasField("shape")
        and all(size.HasField("dim_value") for size in value.type.tensor_type.shape.dim)
    }
    outputs = [name for node in graph.node for name in node.output if name]
    if (
        not shapes.keys() >= set(outputs)
        or sum(abs(math.prod(shapes[name])) for name in outputs) > MAX_VALUES
    ):
        raise ValueError("its network has layers of an unknown or excessive size")


def _check_parts(message: "Message") -> None:
    """Tensors and inner graphs can stand in many places, so every part is visited."""
    for field, value in message.ListFields():
        if field.name in ("data_location", "external_data") and value:
            raise ValueError("its network keeps weights in other files")
        if field.message_type is None:
            continue
        if field.message_type.name == "GraphProto":
            raise ValueError("its network has a loop or a branch")
        for part in [value] if hasattr(value, "ListFields") else value:
            _check_parts(part)
