import numpy as np
import pytest
from PIL import Image

import jaxdehaze
from tests.helpers import hazy_photo, save_image

gradio_client = pytest.importorskip("gradio_client")


def test_the_page_stays_on_this_computer_and_gives_the_full_size_result(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    monkeypatch.setenv("GRADIO_SERVER_NAME", "0.0.0.0")
    from jaxdehaze.ui.page import serve

    page, photo = serve(["photo"], None, wait=False), hazy_photo(size=(1700, 60))
    try:
        assert (page.server_name, page.share, page.analytics_enabled) == ("127.0.0.1", False, False)
        client = gradio_client.Client(page.local_url, verbose=False, analytics_enabled=False)
        _, download = client.predict(gradio_client.handle_file(save_image(tmp_path / "a b.png", photo)), "photo", 0.5)
    finally:
        page.close()
    assert download["value"].endswith("a b-dehazed.png")
    np.testing.assert_array_equal(Image.open(download["value"]), jaxdehaze.dehaze(photo, 0.5))
