from jaxdehaze.data.signatures import read_signatures
from jaxdehaze.models import build_network
from jaxdehaze.training.lineage import admitted_makers
from jaxdehaze.weights.files import save_weights
from jaxdehaze.weights.provenance import Scenes, record_of
from tests.helpers import PHOTOS


def test_a_model_that_saw_a_test_scene_makes_no_negatives(tmp_path, caplog):
    signatures, models = read_signatures(PHOTOS), [str(tmp_path / name) for name in ("saw", "fair", "silent")]
    origins = record_of([Scenes(signatures[:3], True)]), record_of([Scenes(signatures[:2], True)]), {}
    for name, origin in zip(("saw", "fair", "silent"), origins, strict=True):
        save_weights(tmp_path / name, build_network({"name": "aodnet"}), origin)
    assert admitted_makers(models, signatures[2:]) == models[1:]
    assert "saw is left out, since it was trained on 1 of the test scenes" in caplog.text
    assert "silent does not say" in caplog.text
    assert "fair does not say" not in caplog.text


def test_the_shipped_models_know_the_outdoor_scenes_that_they_saw(research_data):
    seen, unseen = (
        sorted(research_data.glob(pattern))[:8] for pattern in ("train/outdoor/clear/*", "test/*_indoor/clear/*")
    )
    assert admitted_makers(("photo", "reside"), read_signatures(seen)) == []
    assert admitted_makers(("photo", "reside"), read_signatures(unseen)) == ["photo", "reside"]
