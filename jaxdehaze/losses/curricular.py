"""C²PNet's objective: L1 plus curricular contrastive regularisation. It works with any network."""

import jax
import jax.numpy as jnp

from jaxdehaze.configs.settings import Settings
from jaxdehaze.errors import require
from jaxdehaze.losses.negatives import DEHAZERS, complete_negatives
from jaxdehaze.losses.objective import Batch, Context, Metrics, random_window, vgg_side
from jaxdehaze.metrics.fidelity import psnr
from jaxdehaze.models.vgg import VGG, smallest_side

LAYERS = ("relu1_1", "relu2_1", "relu3_1", "relu4_1", "relu5_1")
_LAYER_WEIGHTS = (1 / 32, 1 / 16, 1 / 8, 1 / 4, 1)  # ξ
_NON_CONSENSUAL_NEGATIVES = 10  # the hazy input among them


def _distance(difference: jax.Array) -> jax.Array:
    """|x|, with PyTorch's gradient of 0 at 0. `jnp.abs` has 1 there, which would push equal features apart."""
    return difference * jnp.sign(difference)


def contrastive_regulariser(
    vgg: VGG, restored: jax.Array, clear: jax.Array, negatives: jax.Array, weights: jax.Array
) -> jax.Array:
    """R = Σ_i ξ_i · d_i(restored, clear) / (Σ_q ŵ_q · d_i(restored, S_q) + 1e-7).

    `negatives` is [N, Q, H, W, 3], the hazy input included, and `weights` is [N, Q], not yet normalised.
    """
    references = jax.lax.stop_gradient(jnp.concatenate([clear[:, None], negatives], axis=1))
    reference_features = vgg(references.reshape(-1, *clear.shape[1:]), LAYERS)
    weights = weights / weights.sum(axis=1, keepdims=True)
    total = jnp.zeros((), restored.dtype)
    for xi, anchor, others in zip(_LAYER_WEIGHTS, vgg(restored, LAYERS), reference_features, strict=True):
        others = others.reshape(*references.shape[:2], -1)
        distances = _distance(anchor.reshape(len(anchor), 1, -1) - others).mean(axis=-1)  # [N, 1 + Q]
        total += xi * distances[:, 0].mean() / ((weights * distances[:, 1:]).sum(axis=1).mean() + 1e-7)
    return total


def curriculum_weights(hard: jax.Array, gamma: float) -> jax.Array:
    """1 + γ for a hard negative, 1 − γ for an ultra-hard one, then z for the easy one: [N, z] → [N, z + 1]."""
    return jnp.pad(jnp.where(hard, 1 + gamma, 1 - gamma), ((0, 0), (0, 1)), constant_values=hard.shape[1])


def self_paced_weights(negative_psnr: jax.Array, progress: jax.Array) -> jax.Array:
    """Equal weights: the hazy input from the start, then the other negatives one by one, lowest PSNR first."""
    rank = negative_psnr.argsort(axis=1).argsort(axis=1)
    admitted = rank + 1 <= progress * (negative_psnr.shape[1] + 1)
    return jnp.pad(admitted.astype(negative_psnr.dtype), ((0, 0), (0, 1)), constant_values=1)


class CurricularObjective:
    def __init__(self, settings: Settings) -> None:
        self._options = options = settings.loss.curricular
        self.paper_vgg = None if options.variant == "none" else "vgg19"
        self.strangers = _NON_CONSENSUAL_NEGATIVES - 1 if options.variant == "non_consensual" else 0
        self.least_scenes = 2 if self.strangers else 1
        wanted = options.negatives - len(settings.data.negatives) if self.paper_vgg and not self.strangers else 0
        self.makers = options.models[: max(0, wanted)]
        if self.paper_vgg:
            self._side = vgg_side(settings, smallest_side(LAYERS[-1]), "VGG halves it four times")
        available = len(DEHAZERS) + len(settings.data.negatives)
        require(
            options.negatives <= available,
            f"loss.curricular.negatives is {options.negatives}, but the built-in dehazers and the folders in "
            f"data.negatives give only {available}",
        )

    def __call__(self, restored: jax.Array, batch: Batch, context: Context) -> tuple[jax.Array, Metrics]:
        l1 = _distance(restored - batch["clear"]).mean()
        if context.vgg is None:
            return l1, {"l1": l1}
        negatives, weights, metrics = self._weighted_negatives(batch, context)
        negatives = jnp.concatenate([negatives, batch["hazy"][:, None]], axis=1)
        restored, clear, negatives = random_window([restored, batch["clear"], negatives], self._side, context.key)
        regulariser = contrastive_regulariser(context.vgg, restored, clear, negatives, weights)
        return l1 + self._options.weight * regulariser, {"l1": l1, "regulariser": regulariser} | metrics

    def _weighted_negatives(self, batch: Batch, context: Context) -> tuple[jax.Array, jax.Array, Metrics]:
        """The negatives other than the hazy input, and the weights of all, the hazy input's last."""
        options = self._options
        if options.variant == "non_consensual":
            return batch["strangers"], jnp.ones((len(batch["hazy"]), _NON_CONSENSUAL_NEGATIVES)), {}
        negatives = complete_negatives(batch["negatives"], batch["hazy"], options.negatives, context.makers)
        negative_psnr = psnr(negatives, batch["clear"][:, None])  # [N, z]
        hard = context.network_psnr >= negative_psnr
        if options.variant == "self_paced":
            weights = self_paced_weights(negative_psnr, context.progress)
        else:
            weights = curriculum_weights(hard, options.gamma if options.variant == "curricular" else 0.0)
        return negatives, weights, {"negative_psnr": negative_psnr.mean(), "hard_share": hard.mean()}
