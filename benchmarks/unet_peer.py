"""A 2D U-Net of nnU-Net's size for cardiac cine, with random weights: a peer for timing only."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from myotag.segmentation.evidence.sources import Network

WIDTHS = (32, 64, 128, 256, 512, 512)
# Images are padded to a multiple of this.
STRIDE = 2 ** (len(WIDTHS) - 1)


def large_unet() -> Network:
    """Two convolutions, each with instance normalisation, on each level and each way."""
    rng, nodes, weights = np.random.default_rng(0), [], []

    def add(operation: str, inputs: list[str], *shapes: tuple[int, ...], **attributes: object) -> str:
        for shape in shapes:
            inputs = [*inputs, f"weight{len(weights)}"]
            weights.append(numpy_helper.from_array(rng.normal(0, 0.05, shape).astype(np.float32), inputs[-1]))
        nodes.append(helper.make_node(operation, inputs, [f"node{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def level(source: str, channels: int, width: int, stride: int) -> str:
        for inputs, step in ((channels, stride), (width, 1)):
            source = add("Conv", [source], (width, inputs, 3, 3), pads=[1] * 4, strides=[step] * 2)
            source = add("LeakyRelu", [add("InstanceNormalization", [source], (width,), (width,))])
        return source

    skips = [level("inputs", 1, WIDTHS[0], 1)]
    for depth in range(1, len(WIDTHS)):
        skips.append(level(skips[-1], WIDTHS[depth - 1], WIDTHS[depth], 2))
    features = skips.pop()
    for depth in reversed(range(len(skips))):
        width = WIDTHS[depth]
        larger = add("ConvTranspose", [features], (WIDTHS[depth + 1], width, 2, 2), strides=[2, 2])
        features = level(add("Concat", [larger, skips[depth]], axis=1), 2 * width, width, 1)
    ends = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, channels, None, None])
        for name, channels in (("inputs", 1), (add("Conv", [features], (3, WIDTHS[0], 1, 1)), 3))
    ]
    graph = helper.make_graph(nodes, "unet", ends[:1], ends[1:], weights)
    return Network(
        helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
        ).SerializeToString()
    )
