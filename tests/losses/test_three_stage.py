import jax
import numpy as np
import pytest

from jaxdehaze.configs.settings import settings_from
from jaxdehaze.losses import build_objective
from jaxdehaze.losses.objective import Context
from jaxdehaze.losses.three_stage import contrastive_loss, draw_quarters
from tests.helpers import check_gradient, narrow_vgg, tiny_config, uniform

pytestmark = pytest.mark.usefixtures("float64")

VGG = narrow_vgg()
RESTORED, CLEAR, HAZY = (uniform(3, 17, 18, 3, seed=seed) ** (seed + 1) for seed in range(3))
QUARTERS = np.array([0, 3, 2]), np.array([1, 0, 3])


@jax.jit(static_argnums=1)
def features(image, layer):
    normalised = (image - np.float32([0.485, 0.456, 0.406])) / np.float32([0.229, 0.224, 0.225])
    return VGG(normalised[None], [layer])[0][0]


def literal_contrastive_loss(partners, stages):
    def embed(image):
        pooled = np.mean(features(image, "relu4_2"), axis=(0, 1))
        return pooled / np.linalg.norm(pooled)

    def quarter(image, which):
        return image[which // 2 * 8 :, which % 2 * 9 :][:8, :9]

    losses = []
    for n, (own, another, partner) in enumerate(zip(*QUARTERS, partners, strict=True)):
        half = sum(HAZY[n, i:16:2, j::2] for i, j in np.ndindex(2, 2)) / 4
        rows = [(quarter(CLEAR[n], own), quarter(HAZY[n], own)), (quarter(RESTORED[n], another), half)]
        if partner is not None:
            rows.append((quarter(CLEAR[partner], QUARTERS[0][partner]), quarter(HAZY[partner], QUARTERS[0][partner])))
        anchor = embed(quarter(RESTORED[n], own))
        near, far = (sum(np.exp(anchor @ embed(row[side]) / 0.1) for row in rows[:stages]) for side in (0, 1))
        losses.append(-np.log(near / (near + far)))
    return np.mean(losses)


def our_contrastive_loss(restored, scenes=(0, 1, 2), stages=3):
    batch = {"clear": CLEAR, "hazy": HAZY, "scene": np.array(scenes)}
    return contrastive_loss(VGG, restored, batch, QUARTERS, 0.1, stages)


@pytest.mark.parametrize(
    ("scenes", "partners", "stages"),
    [((0, 1, 2), (1, 2, 0), 3), ((5, 5, 7), (2, 2, 0), 3), ((5, 5, 5), (None,) * 3, 3), ((0, 1, 2), (1, 2, 0), 1)],
)
def test_contrastive_loss_matches_a_literal_version(scenes, partners, stages):
    loss = jax.jit(our_contrastive_loss, static_argnums=(1, 2))(RESTORED, scenes, stages)
    np.testing.assert_allclose(loss, literal_contrastive_loss(partners, stages), rtol=1e-9)


def test_gradient_flows_through_the_anchor_alone():
    anchors = np.zeros(RESTORED.shape, bool)
    anchors[0, :8, :9] = anchors[1, 8:16, 9:] = anchors[2, 8:16, :9] = True
    assert not np.asarray(jax.jit(jax.grad(our_contrastive_loss))(RESTORED))[~anchors].any()
    check_gradient(lambda x: our_contrastive_loss(jax.numpy.where(anchors, x, RESTORED)), RESTORED, step=1e-7)


def test_pixel_and_perceptual_terms():
    changes = {"loss.name": "three_stage", "loss.three_stage.contrastive_weight": 0.0, "data.crop": 18}
    objective, restored = build_objective(settings_from(tiny_config(changes))), 2 * RESTORED

    def loss_of(restored):
        return objective(restored, {"clear": CLEAR, "hazy": HAZY}, Context(VGG, jax.random.key(0), 0, 0))[0]

    error = np.abs(restored - CLEAR)
    expected = np.where(error < 1, error**2 / 2, error - 0.5).mean()
    for layer in ("relu3_1", "relu3_3", "relu5_1"):
        ours, target = (np.array([features(image, layer) for image in images]) for images in (restored, CLEAR))
        expected += 0.5 * np.mean((ours - target) ** 2) / np.mean(target**2) / 3
    np.testing.assert_allclose(jax.jit(loss_of)(restored), expected, rtol=1e-9)
    check_gradient(loss_of, restored, step=1e-7)


def test_every_pair_of_different_quarters_is_drawn():
    drawn = set(zip(*np.asarray(draw_quarters(jax.random.key(0), 200)), strict=True))
    assert drawn == {(own, another) for own, another in np.ndindex(4, 4) if own != another}
