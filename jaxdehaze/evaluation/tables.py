"""The scores as a table, in plain text, CSV, Markdown or LaTeX. Users' names stay text in each."""

import csv
import io
import math
import re
from collections.abc import Callable, Sequence

from jaxdehaze.evaluation.methods import Cost
from jaxdehaze.evaluation.scores import Result

Table = list[list[str]]
"""Its first row holds the headings, and its first column the names."""

_DIGITS = {"psnr": 2, "ssim": 4, "niqe": 3, "dhqi": 2}
_COSTS = {"Parameters (M)": (1e6, 3), "MACs (G)": (1e9, 2), "Time (s)": (1, 3)}
_LATEX = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "<": "textless", ">": "textgreater"}
_LATEX |= {"|": "textbar"}


def printable(name: object) -> str:
    """File names can hold line breaks, and bytes that are not UTF-8."""
    return "".join(character if character.isprintable() else "\ufffd" for character in str(name))


def format_score(name: str, value: float) -> str:
    return "" if math.isnan(value) else f"{value:.{_DIGITS[name]}f}"


def summary_table(results: Sequence[Result], protocol: str, costs: Sequence[Cost] = ()) -> Table:
    names = [
        f"{name.upper()} ({protocol})" if name in ("psnr", "ssim") else name.upper() for name in results[0].means()
    ]
    table = [["Model", *names, *(_COSTS if costs else ())]]
    for place, result in enumerate(results):
        table.append([printable(result.method.name), *(format_score(*item) for item in result.means().items())])
        for value, (unit, digits) in zip(costs[place], _COSTS.values(), strict=True) if costs else ():
            table[-1].append("" if value is None else f"{value / unit:.{digits}f}")
    return table


def as_text(table: Table) -> str:
    first, *others = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, cells, others, strict=True)]) for name, *cells in table]
    return "\n".join(lines)


def as_csv(table: Table) -> str:
    text = io.StringIO()
    # A spreadsheet would run a name that starts like a formula.
    csv.writer(text).writerows([re.sub(r"^(?=\s*[=+\-@])", "'", name), *cells] for name, *cells in table)
    return text.getvalue()


def as_markdown(table: Table) -> str:
    rows = [[re.sub(r"([\\`*_\[\]<>|&~$!])", r"\\\1", name), *cells] for name, *cells in table]
    rows.insert(1, ["---", *["---:"] * (len(table[0]) - 1)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def as_latex(table: Table) -> str:
    def escaped(name: str) -> str:
        text = re.sub(r"[\\~^<>|&%$#_{}]", lambda x: f"\\{_LATEX[x[0]]}{{}}" if x[0] in _LATEX else f"\\{x[0]}", name)
        return re.sub(r"^(?=\s*[\[*])", "{}", text)  # or the line break before it would take it as an option

    heading, *rows = (" & ".join([escaped(name), *cells]) + r" \\" for name, *cells in table)
    columns = "l" + "r" * (len(table[0]) - 1)
    return "\n".join(
        [rf"\begin{{tabular}}{{{columns}}}", r"\hline", heading, r"\hline", *rows, r"\hline", "\\end{tabular}\n"]
    )


TABLE_FORMATS: dict[str, Callable[[Table], str]] = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}
