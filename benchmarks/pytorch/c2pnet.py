"""C²PNet. Modules carry jaxdehaze's names, so that one weights file serves both."""

import torch
from torch import Tensor, nn


def conv(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, padding=size // 2)


def pooled(x: Tensor) -> Tensor:
    return nn.functional.adaptive_avg_pool2d(x, 1)


class Gate(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.reduce, self.expand = conv(inputs, hidden, 1), conv(hidden, outputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.expand(self.reduce(x).relu_()).sigmoid()


class Attention(nn.Module):
    def __init__(self, width: int, per_pixel: bool) -> None:
        super().__init__()
        self.gate, self.per_pixel = Gate(width, width // 8, 1 if per_pixel else width), per_pixel

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gate(x if self.per_pixel else pooled(x))


class ConvPair(nn.Sequential):
    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = conv(width, width, 3), conv(width, outputs, 3)


class PDU(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.airlight = Gate(width, width // 8, width)
        self.reduce, self.expand = ConvPair(width, width // 8), conv(width // 8, width, 3)

    def forward(self, x: Tensor) -> Tensor:
        t = self.expand(self.reduce(x).relu_()).sigmoid()
        return t * x + (1 - t) * self.airlight(pooled(x))


class Block(nn.Module):
    def __init__(self, width: int, unit: nn.Module) -> None:
        super().__init__()
        self.conv1, self.conv2 = conv(width, width, 3), conv(width, width, 3)
        self.channel_attention, self.unit = Attention(width, per_pixel=False), unit

    def forward(self, x: Tensor) -> Tensor:
        return x + self.unit(self.channel_attention(self.conv2(self.conv1(x).relu_() + x)))


class Group(nn.Module):
    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(Block(width, PDU(width)) for _ in range(blocks)))
        self.tail = conv(width, width, 3)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.tail(self.blocks(x))


class C2PNet(nn.Module):
    def __init__(self, width: int = 64, blocks: int = 19) -> None:
        super().__init__()
        self.embed = conv(3, width, 3)
        self.groups = nn.ModuleList(Group(width, blocks) for _ in range(3))
        self.fusion = Gate(3 * width, width // 16, 3 * width)
        self.unit, self.project = PDU(width), ConvPair(width, 3)

    def forward(self, hazy: Tensor) -> Tensor:
        r1 = self.groups[0](self.embed(hazy))
        r2 = self.groups[1](r1)
        r3 = self.groups[2](r2)
        w1, w2, w3 = self.fusion(pooled(torch.cat([r1, r2, r3], 1))).chunk(3, 1)
        return hazy + self.project(self.unit(w1 * r1 + w2 * r2 + w3 * r3))
