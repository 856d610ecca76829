"""CMT-Net's objective: smooth L1, a perceptual term and the three-stage contrastive loss, for any network."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from jaxdehaze.configs.settings import Settings
from jaxdehaze.errors import require
from jaxdehaze.losses.objective import Batch, Context, Metrics, random_window, vgg_side
from jaxdehaze.models.vgg import VGG, smallest_side

PERCEPTUAL_LAYERS = ("relu3_1", "relu3_3", "relu5_1")
EMBEDDING_LAYER = "relu4_2"
_IMAGENET_MEAN, _IMAGENET_DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def _features(vgg: VGG, images: jax.Array, layers: tuple[str, ...]) -> list[jax.Array]:
    return vgg((images - _IMAGENET_MEAN) / _IMAGENET_DEVIATION, layers)


def perceptual_loss(vgg: VGG, restored: jax.Array, clear: jax.Array) -> jax.Array:
    """Each layer's mean squared difference, relative to the clear images' mean squared feature."""
    pairs = zip(_features(vgg, restored, PERCEPTUAL_LAYERS), _features(vgg, clear, PERCEPTUAL_LAYERS), strict=True)
    return jnp.stack(
        [jnp.square(ours - target).mean() / (jnp.square(target).mean() + 1e-12) for ours, target in pairs]
    ).mean()


def _embed(vgg: VGG, images: jax.Array) -> jax.Array:
    """r: [..., H, W, 3] → unit vectors [..., 512]."""
    pooled = _features(vgg, images.reshape(-1, *images.shape[-3:]), (EMBEDDING_LAYER,))[0].mean(axis=(1, 2))
    unit = pooled * jax.lax.rsqrt(jnp.square(pooled).sum(axis=-1, keepdims=True) + 1e-12)
    return unit.reshape(*images.shape[:-3], -1)


def _quarter(images: jax.Array, which: jax.Array) -> jax.Array:
    """One quarter of each image, numbered 0 to 3 row by row."""
    height, width = images.shape[1] // 2, images.shape[2] // 2
    quarters = [images[:, top : top + height, left : left + width] for top in (0, height) for left in (0, width)]
    return jax.lax.select_n(jnp.broadcast_to(which[:, None, None, None], quarters[0].shape), *quarters)


def draw_quarters(key: jax.Array, count: int) -> tuple[jax.Array, jax.Array]:
    """For each image, the anchor's quarter and a different one."""
    further, own = jnp.divmod(jax.random.randint(key, (count,), 4, 16), 4)
    return own, (own + further) % 4


def _half_size(images: jax.Array) -> jax.Array:
    batch, height, width = len(images), images.shape[1] // 2, images.shape[2] // 2
    return images[:, : 2 * height, : 2 * width].reshape(batch, height, 2, width, 2, 3).mean(axis=(2, 4))


def _next_other_scene(scenes: jax.Array) -> tuple[jax.Array, jax.Array]:
    """For each image, the next one round the batch that shows another scene, and whether there is one."""
    place = jnp.arange(len(scenes))
    differs = scenes[:, None] != scenes
    return jnp.where(differs, (place - place[:, None]) % len(scenes), len(scenes)).argmin(axis=1), differs.any(axis=1)


def contrastive_loss(
    vgg: VGG,
    restored: jax.Array,
    batch: Batch,
    quarters: tuple[jax.Array, jax.Array],
    temperature: float,
    stages: int = 3,
) -> jax.Array:
    """L_c = −log(Σ_j exp(r·r_j/τ) / (Σ_j exp(r·r_j/τ) + Σ_k exp(r·r_k/τ))), over the first `stages` stages.

    `quarters` holds two [N] arrays: each image's anchor quarter, and a different one.
    """
    own, another = quarters
    anchor = _embed(vgg, _quarter(restored, own))  # [N, 512]
    pairs = [(_quarter(batch["clear"], own), _quarter(batch["hazy"], own))]
    if stages >= 2:
        pairs.append((_quarter(restored, another), _half_size(batch["hazy"])))
    images = jnp.stack([jnp.stack(pair, axis=1) for pair in pairs], axis=1)
    references = _embed(vgg, jax.lax.stop_gradient(images))  # [N, stage, positive or negative, 512]
    counted = jnp.ones((len(anchor), stages, 1), bool)
    if stages >= 3:
        # Another image's stage 1 is a quarter of another scene, clear and hazy, and is embedded already.
        partner, has_partner = _next_other_scene(batch["scene"])
        references = jnp.concatenate([references, references[partner, :1]], axis=1)
        counted = counted.at[:, 2, 0].set(has_partner)
    logits = jnp.where(counted, (anchor[:, None, None] * references).sum(axis=-1) / temperature, -jnp.inf)
    return (jax.nn.logsumexp(logits, axis=(1, 2)) - jax.nn.logsumexp(logits[..., 0], axis=1)).mean()


class ThreeStageObjective:
    def __init__(self, settings: Settings) -> None:
        self._options = options = settings.loss.three_stage
        self.paper_vgg = "vgg16" if options.perceptual_weight or options.contrastive_weight else None
        self.makers: tuple[str, ...] = ()
        self.strangers = 0
        self.least_scenes = 2 if options.contrastive_weight and options.stages == 3 else 1
        if self.paper_vgg:
            reason = "VGG halves the image four times, and its quarters three times"
            self._side = vgg_side(settings, smallest_side(PERCEPTUAL_LAYERS[-1]), reason)
        require(
            settings.train.micro_batch_size >= self.least_scenes,
            "stage 3 of the contrastive loss needs two scenes in each batch, but train.batch_size / train.accumulate "
            "is 1; raise it, or set loss.three_stage.stages=2",
        )

    def __call__(self, restored: jax.Array, batch: Batch, context: Context) -> tuple[jax.Array, Metrics]:
        options, vgg = self._options, context.vgg
        loss = optax.huber_loss(restored, batch["clear"]).mean()
        metrics = {"smooth_l1": loss}
        if vgg is None:
            return loss, metrics
        window_key = jax.random.fold_in(context.key, 1)
        restored, clear, hazy = random_window([restored, batch["clear"], batch["hazy"]], self._side, window_key)
        if options.perceptual_weight:
            metrics["perceptual"] = perceptual_loss(vgg, restored, clear)
            loss += options.perceptual_weight * metrics["perceptual"]
        if options.contrastive_weight:
            quarters = draw_quarters(context.key, len(clear))
            windows = batch | {"clear": clear, "hazy": hazy}
            metrics["contrastive"] = contrastive_loss(
                vgg, restored, windows, quarters, options.temperature, options.stages
            )
            loss += options.contrastive_weight * metrics["contrastive"]
        return loss, metrics
