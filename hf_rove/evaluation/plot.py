"""The curves of score against noise."""

import io

from matplotlib import rc_context
from matplotlib.figure import Figure

from hf_rove.evaluation.results import Results
from hf_rove.evaluation.tables import metric_name, percent, printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
_MARKERS = "os^Dv"
_STYLE = {
    "text.parse_math": False,  # a $ in a name is a dollar
    "svg.hashsalt": "rove",  # the same results give the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def plot(results: Results, image_format: str) -> bytes:
    """Draw each model's curve and band, as "svg" or "png"."""
    with rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(7.5, 4.4), layout="constrained")
        axes = figure.subplots()
        lines = []
        for index, curve in enumerate(results.models.values()):
            colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
            scores = [100 * point.score for point in curve.points]
            lines += axes.plot(results.levels, scores, color=colour, marker=marker)
            bands = [point.band or (point.score, point.score) for point in curve.points]
            low, high = ([100 * band[side] for band in bands] for side in (0, 1))
            axes.fill_between(results.levels, low, high, color=colour, alpha=0.15, linewidth=0)
        axes.set_xticks(results.levels, [percent(level) for level in results.levels])
        axes.set_ylim(top=min(axes.get_ylim()[1], 101))
        axes.set(xlabel="Level of noise", ylabel=metric_name(results))
        axes.set_title(printable(results.data), loc="left")
        axes.grid(alpha=0.25)
        names = [printable(name) for name in results.models]
        columns = max(1, min(3, 80 // (6 + max(map(len, names)))))
        figure.legend(lines, names, loc="outside lower center", ncols=columns, frameon=False)
        image = io.BytesIO()
        figure.savefig(image, format=image_format, dpi=150, metadata={"Date": None})
    return image.getvalue()
