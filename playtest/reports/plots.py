"""Small line plots, as SVG within the page."""

from collections.abc import Sequence

from .markup import Html, tag

Series = Sequence[Sequence[float]]

_WIDTH, _HEIGHT = 300, 70
_MOST_LINES = 8
_LEAST_SPAN = 4.0  # MB, so that noise does not fill a plot
_RUN = "from a run's first frame to its last"


def time_plot(series: Series, budget: float | None) -> Html | None:
    """The budget is marked, if it is near."""
    if not (lines := _highest(series)):
        return None
    peak = max(lines[0])
    limit = budget if budget and budget < 3 * peak else None
    words = "Frame time", f"at most {peak:,.{1 if peak >= 1 else 2}f} ms", _RUN
    return _plot(*words, lines, (0, 1.1 * max(peak, limit or 0) or 1), limit)


def memory_plot(series: Series, across: str = _RUN) -> Html | None:
    """Not from zero, where a leak would be lost in what Python itself takes."""
    if not (lines := _highest(series)):
        return None
    low, high = min(map(min, lines)), max(lines[0])
    span = max(high - low, _LEAST_SPAN)
    words = "Memory", f"{low:,.1f} to {high:,.1f} MB", across
    return _plot(*words, lines, (low - span / 10, low + 1.1 * span))


def _highest(series: Series) -> Series:
    return sorted((line for line in series if line[1:]), key=max, reverse=True)[:_MOST_LINES]


def _plot(
    title: str,
    extent: str,
    across: str,
    lines: Series,
    scale: tuple[float, float],
    limit: float | None = None,
) -> Html:
    def line(values: Sequence[float], style: str) -> Html:
        (bottom, top), step = scale, _WIDTH / (len(values) - 1)
        heights = (_HEIGHT * (top - value) / (top - bottom) for value in values)
        points = (f"{n * step:.1f},{y:.1f}" for n, y in enumerate(heights))
        return tag(f"polyline.{style}", points=" ".join(points))

    picture = tag(
        "svg",
        (line(each, "other") for each in lines[1:]),
        line(lines[0], "peak"),
        line([limit, limit], "limit") if limit else None,
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        preserveAspectRatio="none",
        role="img",
        aria_label=f"{title}, {extent}",
    )
    caption = tag("figcaption", tag("b", title), f" {extent}")
    return tag("figure.plot", caption, picture, tag("small", across))
