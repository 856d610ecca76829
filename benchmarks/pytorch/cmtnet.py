"""CMT-Net, with Swin's usual windows, fused attention and torchvision's deformable convolution."""

import functools

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import deform_conv2d

from benchmarks.pytorch.c2pnet import Attention, Block, conv

WINDOW, HEAD_WIDTH = 8, 32


def to_windows(x: Tensor, shift: int, fill: float = 0) -> Tensor:
    """[N, H, W, C] → [N, windows, 64, C]."""
    x = functional.pad(x, (0, 0, 0, -x.shape[2] % WINDOW, 0, -x.shape[1] % WINDOW), value=fill)
    x = x.roll((-shift, -shift), (1, 2)) if shift else x
    n, h, w, c = x.shape
    return x.reshape(n, h // WINDOW, WINDOW, w // WINDOW, WINDOW, c).transpose(2, 3).reshape(n, -1, WINDOW**2, c)


@functools.cache
def window_mask(height: int, width: int, shift: int, device: torch.device) -> Tensor | None:
    if not (shift or height % WINDOW or width % WINDOW):
        return None
    region = 2 * (torch.arange(height) < shift)[:, None] + (torch.arange(width) < shift)
    region = to_windows(region[None, ..., None].float(), shift, fill=-1)[0]
    return torch.where(region == region.mT, 0.0, -torch.inf)[:, None].to(device)


class WindowAttention(nn.Module):
    def __init__(self, width: int, shift: int) -> None:
        super().__init__()
        self.query_key_value, self.project = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.position_bias = nn.Parameter(torch.empty(width // HEAD_WIDTH, 2 * WINDOW - 1, 2 * WINDOW - 1))
        places = torch.cartesian_prod(torch.arange(WINDOW), torch.arange(WINDOW))
        self.register_buffer("distance", places[:, None] - places + WINDOW - 1, persistent=False)
        self.norm, self.shift = nn.LayerNorm(width), shift

    def forward(self, x: Tensor) -> Tensor:
        n, h, w, c = x.shape
        windows = to_windows(self.norm(x), self.shift).flatten(0, 1)
        q, k, v = self.query_key_value(windows).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        bias = self.position_bias[None, :, self.distance[..., 0], self.distance[..., 1]]
        if (mask := window_mask(h, w, self.shift, x.device)) is not None:
            bias = (bias + mask).repeat(n, 1, 1, 1)
        y = self.project(functional.scaled_dot_product_attention(q, k, v, bias).transpose(1, 2).flatten(2))
        down, across = -(-h // WINDOW), -(-w // WINDOW)
        y = y.reshape(n, down, across, WINDOW, WINDOW, c).transpose(2, 3).reshape(n, down * WINDOW, -1, c)
        return (y.roll((self.shift, self.shift), (1, 2)) if self.shift else y)[:, :h, :w]


class TransformerLayer(nn.Module):
    def __init__(self, width: int, shift: int = 0) -> None:
        super().__init__()
        self.attention = WindowAttention(width, shift)
        self.ffn_norm = nn.LayerNorm(width)
        self.expand, self.reduce = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1)
        x = x + self.attention(x)
        return (x + self.reduce(functional.gelu(self.expand(self.ffn_norm(x))))).permute(0, 3, 1, 2)


def down(width: int) -> nn.Conv2d:
    return conv(width, 2 * width, 3, stride=2)


class Up(nn.ConvTranspose2d):
    def __init__(self, width: int) -> None:
        super().__init__(width, width // 2, 2, stride=2)

    def forward(self, x: Tensor, like: Tensor) -> Tensor:
        return super().forward(x)[..., : like.shape[2], : like.shape[3]]


class MultiscaleTransformer(nn.Module):
    def __init__(self, w: int) -> None:
        super().__init__()
        self.encode_full, self.encode_half, self.bottom = (TransformerLayer(k * w) for k in (1, 2, 4))
        self.decode_half, self.decode_full = (TransformerLayer(k * w, WINDOW // 2) for k in (2, 1))
        self.down_to_half, self.down_to_quarter = down(w), down(2 * w)
        self.up_to_half, self.up_to_full = Up(4 * w), Up(2 * w)
        self.merge_half, self.merge_full = conv(4 * w, 2 * w, 1), conv(2 * w, w, 1)

    def forward(self, x: Tensor) -> Tensor:
        full = self.encode_full(x)
        half = self.encode_half(self.down_to_half(full))
        y = self.bottom(self.down_to_quarter(half))
        y = self.decode_half(self.merge_half(torch.cat([self.up_to_half(y, half), half], 1)))
        return x + self.decode_full(self.merge_full(torch.cat([self.up_to_full(y, full), full], 1)))


class HazeAware(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.offsets, self.weight = conv(width, 18, 3), nn.Parameter(torch.empty(width, width, 3, 3))

    def forward(self, x: Tensor) -> Tensor:
        return x + deform_conv2d(x, self.offsets(x), self.weight, padding=1).relu()


class Mix(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.theta = nn.Parameter(torch.empty(1))

    def forward(self, encoder: Tensor, decoder: Tensor) -> Tensor:
        return torch.lerp(decoder, encoder, self.theta.sigmoid())


class CMTNet(nn.Module):
    def __init__(self, c: int = 32) -> None:
        super().__init__()
        self.embed, self.project = conv(3, c, 3), conv(c, 3, 3)
        self.encoder = nn.ModuleList(MultiscaleTransformer(k * c) for k in (1, 2, 4))
        self.down = nn.ModuleList(down(k * c) for k in (1, 2, 4))
        self.features = nn.Sequential(*(Block(8 * c, Attention(8 * c, per_pixel=True)) for _ in range(5)))
        self.haze_aware = nn.Sequential(*(HazeAware(8 * c) for _ in range(3)))
        self.deep_mix, self.shallow_mix = Mix(), Mix()
        self.up = nn.ModuleList(Up(k * c) for k in (8, 4, 2))
        self.decoder = nn.ModuleList(MultiscaleTransformer(k * c) for k in (4, 2, 1))

    def forward(self, hazy: Tensor) -> Tensor:
        full = self.encoder[0](self.embed(hazy))
        half = self.encoder[1](self.down[0](full))
        quarter = self.encoder[2](self.down[1](half))
        eighth = self.down[2](quarter)
        x = self.deep_mix(eighth, self.haze_aware(self.features(eighth)))
        x = self.decoder[0](self.shallow_mix(quarter, self.up[0](x, quarter)))
        x = self.decoder[1](self.up[1](x, half))
        return hazy + self.project(self.decoder[2](self.up[2](x, full)))
