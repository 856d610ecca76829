"""A page on this computer: drop a photo, compare, download."""

import html
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from jaxdehaze.errors import InputError
from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.inference.loading import load
from jaxdehaze.media.folders import FORMATS, suffix_of
from jaxdehaze.media.images import read_picture, write_picture
from jaxdehaze.media.pictures import Picture, picture_to_pillow

_PREVIEW = (1600, 1600)
_MOST_UPLOAD = "500mb"
_KEEP_SECONDS = 3600


def _preview(picture: Picture) -> Image.Image:
    image = picture_to_pillow(picture.in_8_bits())
    image.thumbnail(_PREVIEW)
    return image


def build_page(dehazers: Mapping[str, Dehazer]) -> gr.Blocks:
    def dehaze(upload: str | None, model: str, strength: float) -> tuple[Any, Any]:
        if upload is None:
            return None, gr.DownloadButton(value=None, interactive=False)
        source = Path(upload)
        try:
            picture = read_picture(source)
            result = dehazers[model].on_picture(picture, strength)
            suffixes = [
                suffix for suffix in (suffix_of(source), *FORMATS) if FORMATS.get(suffix) == picture.file_format
            ]
            with tempfile.TemporaryDirectory() as folder:
                target = Path(folder, f"{source.stem}-dehazed{(*suffixes, '.png')[0]}")
                write_picture(target, result)
                kept = download.move_resource_to_block_cache(target)
        except InputError as error:
            gr.Warning(html.escape(str(error).replace(upload, source.name)), title="This file cannot be dehazed")
            return dehaze(None, model, strength)
        return (_preview(picture), _preview(result)), gr.DownloadButton(value=kept, interactive=True)

    with gr.Blocks(title="jaxdehaze", analytics_enabled=False, delete_cache=(_KEEP_SECONDS, _KEEP_SECONDS)) as page:
        gr.Markdown("# jaxdehaze\nDrop a hazy photo. It stays on this computer.")
        with gr.Row():
            with gr.Column(scale=1, min_width=260):
                # A file and not an image, which Gradio would convert and strip of its metadata.
                upload = gr.File(label="Photo", height=160)
                model = gr.Radio(list(dehazers), value=next(iter(dehazers)), label="Model")
                strength = gr.Slider(0, 1, value=1, step=0.05, label="Strength")
                download = gr.DownloadButton("Download at full size", variant="primary", interactive=False)
            comparison = gr.ImageSlider(
                label="Before and after", scale=3, interactive=False, max_height=680, buttons=[]
            )
        changes = [upload.change, model.change, strength.change]
        gr.on(changes, dehaze, [upload, model, strength], [comparison, download], trigger_mode="always_last")
    return page


def serve(models: Sequence[str], port: int | None, wait: bool = True) -> gr.Blocks:
    page = build_page({model: load(model) for model in models})
    # System fonts, since Gradio's own are fetched from the web.
    theme = gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"])
    page.launch(
        server_name="127.0.0.1",
        server_port=port,
        share=False,
        ssr_mode=False,
        theme=theme,
        footer_links=[],
        max_file_size=_MOST_UPLOAD,
        prevent_thread_lock=not wait,
    )
    return page
