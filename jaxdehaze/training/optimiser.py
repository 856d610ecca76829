"""The direction of an update: Adam's, or Muon's (Jordan et al. 2024) for the kernels of hidden layers."""

import jax
import jax.numpy as jnp
import optax

from jaxdehaze.models import Network
from jaxdehaze.training.state import AdamState, split_vector

_MOMENTUM = 0.9
_LEAST_SIDE_FOR_MUON = 16


def descend(gradients: jax.Array, state: AdamState, network: Network, optimiser: str) -> tuple[jax.Array, AdamState]:
    directions, adam = optax.scale_by_adam(b1=_MOMENTUM).update(gradients, optax.ScaleByAdamState(**vars(state)))
    if optimiser == "muon":
        # Muon shares Adam's momentum, so that checkpoints have one form.
        momenta = split_vector(network, _MOMENTUM * adam.mu + (1 - _MOMENTUM) * gradients)
        parts = [
            _orthogonalised(momenta[name]) if _suits_muon(name, direction) else direction
            for name, direction in split_vector(network, directions).items()
        ]
        directions = jnp.concatenate([part.ravel() for part in parts])
    return directions, AdamState(*adam)


def _suits_muon(name: str, tensor: jax.Array) -> bool:
    return name.endswith("kernel") and min(tensor.shape[-2:]) >= _LEAST_SIDE_FOR_MUON


def _orthogonalised(kernel: jax.Array) -> jax.Array:
    """The kernel as a matrix with all singular values near 1, scaled to the size of an Adam update."""
    matrix = kernel.reshape(*kernel.shape[:-4], -1, kernel.shape[-1])  # any stacked blocks stay apart
    tall = matrix.shape[-2] > matrix.shape[-1]
    x = matrix.mT if tall else matrix
    x /= jnp.linalg.norm(x, axis=(-2, -1), keepdims=True) + 1e-12

    def newton_schulz(_: int, x: jax.Array) -> jax.Array:
        gram = x @ x.mT
        return 3.4445 * x + (2.0315 * gram @ gram - 4.7750 * gram) @ x

    x = jax.lax.fori_loop(0, 5, newton_schulz, x)
    return 0.2 * x.shape[-1] ** 0.5 * (x.mT if tall else x).reshape(kernel.shape)
