import jax
import numpy as np
import pytest

from jaxdehaze.configs.settings import settings_from
from jaxdehaze.losses import build_objective
from jaxdehaze.losses.curricular import LAYERS, contrastive_regulariser, curriculum_weights, self_paced_weights
from jaxdehaze.losses.negatives import complete_negatives
from jaxdehaze.losses.objective import Context
from tests.helpers import REFERENCE, check_gradient, narrow_vgg, tiny_config, uniform


def test_regulariser_matches_the_authors(vgg16):
    reference = np.load(REFERENCE / "curricular_loss_vgg16.npz")
    restored, clear, hazy, others = (reference[k] / np.float32(255) for k in ("restored", "clear", "hazy", "negatives"))
    negatives, weights = np.concatenate([others, hazy[:, None]], 1), np.tile(reference["weights"], (2, 1)).astype("f")
    loss, gradient = jax.jit(jax.value_and_grad(contrastive_regulariser, 1))(vgg16, restored, clear, negatives, weights)
    np.testing.assert_allclose(loss, reference["loss"], rtol=1e-3)
    assert np.linalg.norm(gradient - reference["grad"]) < 1e-3 * np.linalg.norm(reference["grad"])
    means = jax.jit(lambda vgg: [features.mean() for features in vgg(clear, LAYERS)])(vgg16)
    np.testing.assert_allclose(means, reference["tap_means"], rtol=1e-4)


def test_curriculum_weights():
    weights = curriculum_weights(np.array([[True, False, True]]), gamma=0.25)
    np.testing.assert_array_equal(weights, [[1.25, 0.75, 1.25, 3]])


@pytest.mark.parametrize(("progress", "expected"), [(0, [0, 0, 0, 1]), (0.3, [0, 1, 0, 1]), (0.8, [1, 1, 1, 1])])
def test_self_paced_admits_the_easiest_first(progress, expected):
    np.testing.assert_array_equal(self_paced_weights(np.float32([[30, 15, 20]]), progress), [expected])


def test_folders_come_first_and_built_in_negatives_are_not_blends():
    hazy, from_folder = uniform(1, 16, 16, 3).astype("f"), np.zeros((1, 1, 16, 16, 3), "f")
    negatives = np.asarray(jax.jit(complete_negatives, static_argnums=2)(from_folder, hazy, 6))
    assert negatives.shape == (1, 6, 16, 16, 3)
    assert not negatives[:, 0].any()
    assert len({negative.tobytes() for negative in negatives[0]} | {hazy.tobytes()}) == 7


def objective_and_batch(variant):
    objective = build_objective(settings_from(tiny_config({"loss.curricular.variant": variant})))
    batch = {
        "clear": uniform(2, 16, 16, 3),
        "hazy": uniform(2, 16, 16, 3, seed=1),
        "negatives": uniform(2, 6, 16, 16, 3),
        "strangers": uniform(2, 9, 16, 16, 3),
    }
    batch["negatives"][0, :2] = 0.9 * batch["clear"][0]  # ultra-hard, for the first image only
    context = Context(narrow_vgg() if objective.paper_vgg else None, jax.random.key(0), 15.0, 0.0)
    return (lambda restored: objective(restored, batch, context)[0]), batch


@pytest.mark.parametrize(
    ("variant", "weights"),
    [
        ("curricular", [[0.75] * 2 + [1.25] * 4 + [6], [1.25] * 6 + [6]]),
        ("consensual", [[1] * 6 + [6]] * 2),
        ("self_paced", [[0] * 6 + [1]] * 2),
        ("non_consensual", [[1] * 10] * 2),
    ],
)
def test_variants_match_a_literal_version(float64, variant, weights):
    loss_of, batch = objective_and_batch(variant)
    restored, features = uniform(2, 16, 16, 3, seed=2), jax.jit(lambda image: narrow_vgg()(image[None], LAYERS))

    def distances(a, b):
        return np.array([np.abs(x - y).mean() for x, y in zip(features(a), features(b), strict=True)])

    near = far = 0
    for n in range(2):
        others = [*batch["strangers" if variant == "non_consensual" else "negatives"][n], batch["hazy"][n]]
        near += distances(restored[n], batch["clear"][n]) / 2
        far += np.average([distances(restored[n], other) for other in others], axis=0, weights=weights[n]) / 2
    regulariser = np.dot([1 / 32, 1 / 16, 1 / 8, 1 / 4, 1], near / (far + 1e-7))
    expected = np.abs(restored - batch["clear"]).mean() + 0.2 * regulariser
    np.testing.assert_allclose(jax.jit(loss_of)(restored), expected, rtol=1e-9)


@pytest.mark.parametrize("variant", ["curricular", "none"])
def test_gradient_against_finite_differences(float64, variant):
    check_gradient(objective_and_batch(variant)[0], uniform(2, 16, 16, 3, seed=2), step=1e-7)


def test_trained_models_take_the_places_before_the_dark_channel_prior():
    hazy, none = uniform(1, 16, 16, 3).astype("f"), np.zeros((1, 0, 16, 16, 3), "f")
    negatives = complete_negatives(none, hazy, 1, [lambda image: 2 * image, lambda image: image])
    np.testing.assert_array_equal(negatives, np.minimum(2 * hazy, 1)[:, None])
