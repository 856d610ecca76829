import os
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

from tests.helpers import PHOTOS, lines

ROOT = Path(__file__).parents[2]
COLAB = f"""
import pathlib, shutil, sys, types
drive = types.SimpleNamespace(mount=lambda path: None)
files = types.SimpleNamespace(
    upload=lambda: {{shutil.copy({str(PHOTOS[4])!r}, "-my $photo.jpg"): b""}},
    download=lambda path: shutil.copy(path, "downloaded.png"),
)
sys.modules["google.colab"] = types.SimpleNamespace(drive=drive, files=files)
"""


@pytest.mark.slow
def test_the_notebook_installs_dehazes_trains_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    notebook = nbformat.read(ROOT / "launch/colab.ipynb", 4)
    for cell in notebook.cells:
        cell.source = cell.source.replace('"/content/drive/MyDrive/jaxdehaze"', repr(str(ROOT)))
        cell.source = cell.source.replace("[cuda]", "")  # gigabytes that no CPU needs
        cell.source = cell.source.replace("/content/drive/MyDrive/jaxdehaze-runs", str(tmp_path))
        cell.source = cell.source.replace('FLAGS = ""', 'FLAGS = "--config.train.steps=2"')
    again = nbformat.v4.new_code_cell(notebook.cells[-1].source)
    notebook.cells = [nbformat.v4.new_code_cell(COLAB), *notebook.cells, again]
    nbclient.execute(notebook, cwd=tmp_path)
    assert (tmp_path / "env/lib/python3.14/site-packages/jaxdehaze/weights/shipped/photo.safetensors").is_file()
    assert (tmp_path / "downloaded.png").is_file()
    assert "psnr" in lines(tmp_path / "first")[-1]
    assert "Resuming from step 2" in str(again.outputs)
