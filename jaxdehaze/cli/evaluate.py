"""`jaxdehaze eval`."""

import argparse
import json
import logging
import math
from pathlib import Path

from jaxdehaze.choices import DEFAULT_MODEL, METRICS
from jaxdehaze.errors import require, require_choice
from jaxdehaze.evaluation.images import evaluation_set
from jaxdehaze.evaluation.methods import Method, Model, Outputs
from jaxdehaze.evaluation.scores import Scoring, evaluate
from jaxdehaze.evaluation.tables import TABLE_FORMATS, as_text, summary_table
from jaxdehaze.media.folders import suffix_of
from jaxdehaze.storage import write_atomically

logger = logging.getLogger(__name__)


def execute(arguments: argparse.Namespace) -> None:
    _require_writable(arguments.table, arguments.report, arguments.overwrite)
    scoring, images = _scoring(arguments), evaluation_set(arguments.data, arguments.split)
    has_scores = images.clear is not None or "niqe" in scoring.metrics or scoring.dhqi
    require(has_scores, f"PSNR and SSIM need clear images, and {arguments.data} has none")
    models = arguments.model or ([] if arguments.outputs else [DEFAULT_MODEL])
    methods: list[Method] = [Model(name, arguments.precision) for name in models]
    methods += [Outputs(folder, images.hazy) for folder in arguments.outputs]
    results = evaluate(methods, images, scoring)

    if arguments.json:
        rows = [
            {"model": result.method.name, "protocol": scoring.protocol, "images": len(images)}
            | {name: None if math.isnan(value) else value for name, value in result.means().items()}
            for result in results
        ]
        print(json.dumps(rows, indent=2))
    else:
        print(f"{len(images)} images\n{as_text(summary_table(results, scoring.protocol))}")

    if not (arguments.table or arguments.report):
        return
    table = summary_table(results, scoring.protocol, [method.cost(images.read(0)[0]) for method in methods])
    contents = {path: TABLE_FORMATS[suffix_of(path)](table) for path in arguments.table}
    if arguments.report:
        from jaxdehaze.evaluation.report import render_report

        contents[arguments.report] = render_report(Path(arguments.data).resolve().name, table, results, images)
    for path, content in contents.items():
        write_atomically(path, content.encode())
        logger.info("Wrote %s", path)


def _require_writable(tables: list[Path], report: Path | None, overwrite: bool) -> None:
    for path in tables:
        require_choice(f"the suffix of --table {path}", suffix_of(path), TABLE_FORMATS)
    require(report is None or suffix_of(report) in (".html", ".htm"), f"--report must end in .html, unlike {report}")
    for path in filter(None, [*tables, report]):
        require(overwrite or not path.exists(), f"already there: {path}; add --overwrite to replace")


def _scoring(arguments: argparse.Namespace) -> Scoring:
    metrics = arguments.metrics.lower().split(",")
    for name in metrics:
        require_choice("one of --metrics", name, METRICS)
    if not arguments.dhqi_model:
        return Scoring(arguments.protocol, metrics)
    from jaxdehaze.metrics.regressor import read_regressor

    return Scoring(arguments.protocol, metrics, read_regressor(arguments.dhqi_model))
