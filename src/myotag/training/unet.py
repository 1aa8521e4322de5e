"""The small U-Net behind the bundled networks, and its passage to and from ONNX."""

import io
from collections.abc import Sequence

import onnx
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from myotag.segmentation.evidence.network_inputs import LOCATOR_CHANNELS, VERDICTS, WALL_CHANNELS
from myotag.segmentation.shape.control_points import ENDS

WALL_CLASSES = 4


def _unit(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.ReLU())


class Residual(nn.Module):
    """Two convolutions that correct their input. They start by adding nothing."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _unit(width, width), _unit(width, width)[:2]
        nn.init.zeros_(self.second[1].weight)  # type: ignore[arg-type]

    def forward(self, features: Tensor) -> Tensor:
        return (features + self.second(self.first(features))).relu()


class UNet(nn.Module):
    """Each width is one level at half the resolution of the last. Skips are added, which is cheap."""

    OUTPUTS: tuple[str, ...] = ("logits",)

    def __init__(self, stem: nn.Sequential, widths: Sequence[int], head: nn.Sequential) -> None:
        super().__init__()
        steps = list(zip(widths, widths[1:], strict=False))  # noqa: RUF007
        self.stem, self.head = stem, head
        self.down = nn.ModuleList(nn.Sequential(_unit(a, b, 2), _unit(b, b)) for a, b in steps)
        self.bottom = _unit(widths[-1], widths[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in steps)
        self.up = nn.ModuleList([nn.Identity(), *(_unit(width, width) for width in widths[1:-1])])

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images)[0])

    def features(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """What the head sees, and the coarsest level."""
        levels = [self.stem(images)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        features = coarsest = features + self.bottom(features)
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            features = up(levels.pop() + nn.functional.interpolate(narrow(features), scale_factor=2.0))
        return features, coarsest

    def fold(self) -> "UNet":
        """Merge batch normalisation into the convolutions, in place."""
        for unit in self.eval().modules():
            if isinstance(unit, nn.Sequential) and isinstance(unit[1], nn.BatchNorm2d):
                unit[0], unit[1] = fuse_conv_bn_eval(unit[0], unit[1]), nn.Identity()
        return self


class LongAxisNet(UNet):
    """The wall network, with a map for each of the borders' `ENDS`, and verdicts on the whole window."""

    OUTPUTS = ("logits", "ends", "verdicts")

    def __init__(self) -> None:
        super().__init__(*_wall_parts())
        self.ends = nn.Conv2d(24, len(ENDS), 3, 1, 1)
        self.judge = nn.Sequential(nn.Conv2d(96, 64, 1), nn.ReLU(), nn.Conv2d(64, VERDICTS, 1))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features, coarsest = self.features(images)
        return self.head(features), self.ends(features), self.judge(coarsest).mean(dim=(2, 3))


def wall_network() -> UNet:
    """Logits of background, cavity, myocardium and right ventricle, at twice the inputs' resolution."""
    network = UNet(*_wall_parts())
    # The coarse levels weigh the ring as a whole, and cost little.
    for level, width in ((network.down[1], 64), (network.down[2], 96), (network.up[2], 64)):
        level.append(Residual(width))
    return network


def _wall_parts() -> tuple[nn.Sequential, Sequence[int], nn.Sequential]:
    torch.manual_seed(0)
    return (
        nn.Sequential(_unit(WALL_CHANNELS, 32), _unit(32, 24)),
        (24, 48, 64, 96),
        nn.Sequential(_unit(24, 24), nn.Conv2d(24, 4 * WALL_CLASSES, 3, 1, 1), nn.PixelShuffle(2)),
    )


def locator_network(maps: int = 1) -> UNet:
    """A logit that peaks at the cavity's centre, and any further maps, at half the inputs' resolution."""
    torch.manual_seed(0)
    return UNet(
        nn.Sequential(_unit(LOCATOR_CHANNELS, 24, 2), _unit(24, 24)),
        (24, 40, 64),
        nn.Sequential(_unit(24, 16), nn.Conv2d(16, maps, 3, 1, 1)),
    )


def to_onnx(network: UNet) -> bytes:
    """Export a network for any batch and image size. It is left folded."""
    channels = next(network.parameters()).shape[1]
    axes = {0: "batch", 2: "rows", 3: "columns"}
    stream = io.BytesIO()
    # The tracing exporter keeps the weights' names, which `with_weights` needs.
    torch.onnx.export(
        network.fold().to(memory_format=torch.contiguous_format),
        (torch.zeros(1, channels, 40, 40),),
        stream,
        input_names=["inputs"],
        output_names=list(network.OUTPUTS),
        dynamic_axes={"inputs": axes, "logits": {0: "batch", 2: "height", 3: "width"}},
        opset_version=17,
        dynamo=False,
    )
    return stream.getvalue()


def with_weights(network: UNet, exported: bytes) -> UNet:
    """Fold a fresh network and give it the weights of an exported one."""
    network.fold().load_state_dict(_weights(exported))
    return network


def started_from(network: UNet, exported: bytes, inputs: Tensor) -> UNet:
    """Give a fresh network the exported weights that fit it, and normalise again what was folded.

    On `inputs` each layer then gives what it gave before. Normalised layers bear a far higher learning rate.
    """
    own = network.state_dict()
    fitting = {name: each for name, each in _weights(exported).items() if each.shape == own[name].shape}
    network.load_state_dict(fitting, strict=False)

    def unfold(norm: nn.Module, given: tuple[Tensor]) -> None:
        norm.weight.copy_((given[0].var(dim=(0, 2, 3), correction=0) + norm.eps).sqrt())
        norm.bias.copy_(given[0].mean(dim=(0, 2, 3)))

    norms = [each for each in network.modules() if isinstance(each, nn.BatchNorm2d)]
    hooks = [norm.register_forward_pre_hook(unfold) for norm in norms]
    with torch.no_grad():
        network.train()(inputs)
        # Normalising makes a filter's length meaningless, except that a short one learns faster.
        for unit in network.modules():
            if isinstance(unit, nn.Sequential) and isinstance(unit[1], nn.BatchNorm2d):
                unit[0].weight /= unit[0].weight.flatten(1).norm(dim=1)[:, None, None, None] + 1e-6
    for hook in hooks:
        hook.remove()
    return network


def _weights(exported: bytes) -> dict[str, Tensor]:
    """By their names in the network. Those in integers are scaled back."""
    tensors = onnx.load_from_string(exported).graph.initializer
    stored = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in tensors}
    weights = {name: tensor for name, tensor in stored.items() if name.endswith((".weight", ".bias"))}
    for name, tensor in stored.items():
        if name.endswith(("weight_quantized", "bias_quantized")):
            plain = name.removesuffix("_quantized")
            scales = stored[f"{plain}_scale" if tensor.ndim > 1 else f"{name}_scale"]
            weights[plain] = tensor * scales.view(-1, *[1] * (tensor.ndim - 1))
    return weights
