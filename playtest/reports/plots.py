"""Small line plots, as SVG within the page."""

from collections.abc import Sequence

from .markup import Html, tag

_WIDTH, _HEIGHT = 300, 70
_MOST_LINES = 8


def plot(
    title: str,
    unit: str,
    across: str,
    series: Sequence[Sequence[float]],
    limit: float | None = None,
) -> Html | None:
    """The lines that reach highest are drawn, from zero. `limit` is marked, if it is near."""
    lines = sorted((line for line in series if line[1:]), key=max, reverse=True)[:_MOST_LINES]
    if not lines:
        return None
    peak = max(lines[0])
    is_limit_near = limit is not None and limit < 3 * peak
    top = 1.1 * max(peak, limit or 0 if is_limit_near else 0) or 1

    def line(values: Sequence[float], style: str) -> Html:
        step = _WIDTH / (len(values) - 1)
        points = (f"{n * step:.1f},{_HEIGHT * (1 - v / top):.1f}" for n, v in enumerate(values))
        return tag(f"polyline.{style}", points=" ".join(points))

    drawn = [line(each, "other") for each in lines[1:]] + [line(lines[0], "peak")]
    drawn += [line([limit or 0] * 2, "limit")] * is_limit_near
    most = f"at most {peak:,.{0 if peak >= 100 else 1 if peak >= 1 else 2}f} {unit}"
    picture = tag(
        "svg",
        drawn,
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        preserveAspectRatio="none",
        role="img",
        aria_label=f"{title}, {most}",
    )
    caption = tag("figcaption", tag("b", title), f" {most}")
    return tag("figure.plot", caption, picture, tag("small", across))
