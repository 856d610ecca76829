"""The scores as one web page that needs no other file and no network."""

import base64
import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import jinja2
import numpy as np
from PIL import Image

from jaxdehaze.evaluation.images import EvaluationSet
from jaxdehaze.evaluation.scores import Result
from jaxdehaze.evaluation.tables import Table, format_score, printable
from jaxdehaze.media.images import encode_picture
from jaxdehaze.media.levels import from_unit, to_unit
from jaxdehaze.media.pictures import Picture

_WORST_CASES = 3
_PREVIEW = (640, 640)


@dataclasses.dataclass(frozen=True)
class _Case:
    label: str
    name: str
    scores: dict[str, float]
    hazy: str
    restored: str
    clear: str | None


def _data_url(pixels: np.ndarray) -> str:
    image = Image.fromarray(from_unit(to_unit(pixels), np.uint8))
    image.thumbnail(_PREVIEW)
    return "data:image/jpeg;base64," + base64.b64encode(encode_picture(Picture(np.asarray(image)), "JPEG")).decode()


def _cases(result: Result, images: EvaluationSet, names: Sequence[str]) -> list[_Case]:
    """The worst images by the first metric, then the median one."""
    metric = next(iter(result.by_image[0]))
    values = np.array([scores[metric] for scores in result.by_image])
    order = np.argsort(-values if metric == "niqe" else values).tolist()
    labels = {order[len(order) // 2]: "median"} if len(order) > 2 * _WORST_CASES else {}
    cases = []
    for index, label in (dict.fromkeys(order[:_WORST_CASES], "worst") | labels).items():
        hazy, clear = images.read(index)
        pictures = _data_url(hazy), _data_url(result.method.restore(index, hazy))
        reference = None if clear is None else _data_url(clear)
        cases.append(_Case(label, names[index], result.by_image[index], *pictures, reference))
    return cases


def render_report(title: str, table: Table, results: Sequence[Result], images: EvaluationSet) -> str:
    names = [printable(os.fsdecode(name)) for name in images.hazy.names]
    height, width, _ = images.read(0)[0].shape
    facts: dict[str, Any] = {
        "title": printable(title),
        "table": table,
        "names": names,
        "timed_on": f"{width}×{height} pixels on {jax.devices()[0].device_kind}",
        "methods": [(printable(result.method.name), result, _cases(result, images, names)) for result in results],
        "format_score": format_score,
    }
    source = Path(__file__).with_name("report.html").read_text("utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined).render(facts)
