"""The benchmark's architectures in plain PyTorch, with weights from a seed."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn


class Residual(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, *layers: Any, shortcut: Any = None) -> None:
        super().__init__()
        self.body = nn.Sequential(*layers)
        self.shortcut = shortcut or nn.Identity()

    def forward(self, x: Any) -> Any:
        return self.body(x) + self.shortcut(x)


class SqueezeExcite(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        layers = [nn.Conv2d(channels, squeezed, 1), nn.SiLU(), nn.Conv2d(squeezed, channels, 1)]
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), *layers, nn.Sigmoid())

    def forward(self, x: Any) -> Any:
        return x * self.gate(x)


class Attention(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.split = (1, -1, heads, width // heads)
        self.projections = nn.ModuleList(nn.Linear(width, width) for _ in range(3))
        self.output = nn.Linear(width, width)

    def forward(self, x: Any) -> Any:
        heads = [each(x).view(self.split).transpose(1, 2) for each in self.projections]
        mixed = nn.functional.scaled_dot_product_attention(*heads)
        return self.output(mixed.transpose(1, 2).flatten(2))


class Positioned(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, length: int, width: int) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.randn(1, length, width))

    def forward(self, x: Any) -> Any:
        return x + self.positions


class VisionTransformer(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, width: int = 768) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, width, 16, 16)
        self.token = nn.Parameter(torch.randn(1, 1, width))
        parts = [part for _ in range(12) for part in ([Attention(width, 12)], _mlp(width))]
        blocks = [Residual(nn.LayerNorm(width), *part) for part in parts]
        self.encoder = nn.Sequential(Positioned(197, width), *blocks, nn.LayerNorm(width))
        self.head = nn.Linear(width, 1000)

    def forward(self, x: Any) -> Any:
        tokens = torch.cat([self.token, self.patches(x).flatten(2).transpose(1, 2)], 1)
        return self.head(self.encoder(tokens)[:, 0])


def _mlp(width: int) -> list[Any]:
    return [nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)]


def _bert(width: int, depth: int) -> Any:
    layers = [nn.Embedding(30522, width), Positioned(128, width), nn.LayerNorm(width)]
    for _ in range(depth):
        layers += [Residual(Attention(width, 12)), nn.LayerNorm(width)]
        layers += [Residual(*_mlp(width)), nn.LayerNorm(width)]
    return nn.Sequential(*layers)


def _conv(ins: int, outs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> Any:
    conv = nn.Conv2d(ins, outs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outs, momentum=None))


def _branch_end(ins: int, outs: int, kernel: int = 1) -> Any:
    """As in trained networks, a branch adds little. Otherwise rounding errors would grow."""
    layers = _conv(ins, outs, kernel)
    nn.init.constant_(layers[1].weight, 0.2)
    return layers


def _classifier(layers: list[Any], width: int) -> Any:
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, 1000))


def _resnet(depths: list[int], growth: int) -> Any:
    layers, ins = [_conv(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
    for stage, depth in enumerate(depths):
        width = 64 << stage
        for stride in [min(stage + 1, 2), *[1] * (depth - 1)]:
            outs = width * growth
            if growth == 1:
                body = [_conv(ins, width, 3, stride), nn.ReLU(), _branch_end(width, outs, 3)]
            else:
                body = [_conv(ins, width), nn.ReLU(), _conv(width, width, 3, stride), nn.ReLU()]
                body.append(_branch_end(width, outs))
            shortcut = _conv(ins, outs, 1, stride) if ins != outs else None
            layers += [Residual(*body, shortcut=shortcut), nn.ReLU()]
            ins = outs
    return _classifier(layers, ins)


def _mobile(outs: list[int], depths: list[int], kernels: list[int], *, excites: bool) -> Any:
    activation = nn.SiLU if excites else nn.ReLU6
    layers, ins = [_conv(3, 32, 3, 2), activation()], 32
    stages = zip(outs, depths, kernels, [1, 2, 2, 2, 1, 2, 1], strict=True)
    for width, depth, kernel, first_stride in stages:
        for stride in [first_stride, *[1] * (depth - 1)]:
            inner = ins if width == outs[0] else 6 * ins
            body = [_conv(ins, inner), activation()] if inner != ins else []
            body += [_conv(inner, inner, kernel, stride, inner), activation()]
            body += [SqueezeExcite(inner, ins // 4)] if excites else []
            if ins == width:
                layers.append(Residual(*body, _branch_end(inner, width)))
            else:
                layers += [*body, _conv(inner, width)]
            ins = width
    return _classifier([*layers, _conv(ins, 1280), activation()], 1280)


NETWORKS: dict[str, Callable[[], Any]] = {
    "resnet50": lambda: _resnet([3, 4, 6, 3], 4),
    "resnet18": lambda: _resnet([2, 2, 2, 2], 1),
    "mobilenetv2": lambda: _mobile(
        [16, 24, 32, 64, 96, 160, 320], [1, 2, 3, 4, 3, 3, 1], [3] * 7, excites=False
    ),
    "efficientnet-b0": lambda: _mobile(
        [16, 24, 40, 80, 112, 192, 320], [1, 2, 2, 3, 3, 4, 1], [3, 3, 5, 3, 5, 5, 3], excites=True
    ),
    "minilm": lambda: _bert(384, 6),
    "bert-base": lambda: _bert(768, 12),
    "vit-b16": VisionTransformer,
}


def example(name: str, seed: int = 0) -> Any:
    generator = torch.Generator().manual_seed(seed)
    if name in ("minilm", "bert-base"):
        return torch.randint(1000, 30000, (1, 128), generator=generator)
    return torch.randn(1, 3, 224, 224, generator=generator)


def build(name: str) -> Any:
    torch.manual_seed(0)
    network = NETWORKS[name]().requires_grad_(False)
    if any(isinstance(module, nn.BatchNorm2d) for module in network.modules()):
        # Without statistics from real activations, the input would fade on its way through.
        network.train()(torch.cat([example(name, seed) for seed in range(10, 14)]))
    for block in [
        module for module in network.eval().modules() if isinstance(module, nn.Sequential)
    ]:
        if isinstance(block[-1], nn.BatchNorm2d):
            block[0] = nn.utils.fuse_conv_bn_eval(block[0], block.pop(-1))
    return network.requires_grad_(False)
