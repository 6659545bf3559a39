"""Builds HTML from elements. Any text that is not an element is escaped."""

import base64
import html
from collections.abc import Iterable, Sequence
from importlib import resources

from ..engine.wording import printable

_EMPTY = ("img", "meta")
_PLOT_WIDTH, _PLOT_HEIGHT = 300, 70
_FEW_STEPS = 12


class Html(str):
    __slots__ = ()


Content = str | Iterable["Content"] | None
Series = Sequence[Sequence[float]]


def _joined(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else html.escape(printable(content))
    return "".join(map(_joined, content or ()))


def tag(name: str, /, *content: Content, **attributes: object) -> Html:
    """`name` may have a class after a dot. In an attribute's name, `_` stands for `-`."""
    name, _, style = name.partition(".")
    given = {"class": style or None, **attributes}
    pairs = ((key.replace("_", "-"), value) for key, value in given.items() if value is not None)
    opening = name + "".join(
        f' {key}="{html.escape(printable(str(value)))}"' for key, value in pairs
    )
    return Html(f"<{opening}>" + ("" if name in _EMPTY else f"{_joined(content)}</{name}>"))


def badge(word: str) -> Html:
    return tag(f"span.badge {word.lower().replace(' ', '-')}", word)


def header(result: str, above: Content, title: str, facts: Iterable[Content]) -> Html:
    about = tag("ul.about", (tag("li", each) for each in facts))
    return tag(f"header.{result}", tag("p.above", above), tag("h1", title), about)


def command_block(command: str) -> Html:
    """Shows a command, with line breaks only between its words."""
    return tag("pre.command", ([tag("span", word), " "] for word in command.split(" ")))


def steps_block(lines: Sequence[str]) -> Html:
    """Shows steps, folded if there are many."""
    is_open = "" if len(lines) <= _FEW_STEPS else None
    return tag("details", tag("summary", "Steps"), tag("pre", "\n".join(lines)), open=is_open)


def image(data: bytes, kind: str, description: str) -> Html | None:
    """Puts the file's contents, of a kind such as png, in the page itself."""
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return tag("img", src=source, alt=description) if data else None


def line_plot(
    title: str,
    extent: str,
    across: str,
    lines: Series,
    scale: tuple[float, float],
    limit: float | None = None,
) -> Html:
    """The first line stands out. `scale` has the values at the bottom and at the top."""

    def line(values: Sequence[float], style: str) -> Html:
        (bottom, top), step = scale, _PLOT_WIDTH / (len(values) - 1)
        heights = (_PLOT_HEIGHT * (top - value) / (top - bottom) for value in values)
        points = (f"{n * step:.1f},{y:.1f}" for n, y in enumerate(heights))
        return tag(f"polyline.{style}", points=" ".join(points))

    picture = tag(
        "svg",
        (line(each, "other") for each in lines[1:]),
        line(lines[0], "peak"),
        line([limit, limit], "limit") if limit else None,
        viewBox=f"0 0 {_PLOT_WIDTH} {_PLOT_HEIGHT}",
        preserveAspectRatio="none",
        role="img",
        aria_label=f"{title}, {extent}",
    )
    caption = tag("figcaption", tag("b", title), f" {extent}")
    return tag("figure.plot", caption, picture, tag("small", across))


def document(title: str, body: Html, images: str) -> str:
    """Returns a page that may run no script, and load only images from the sources in `images`."""
    policy = f"default-src 'none'; img-src {images}; style-src 'unsafe-inline'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("title", title),
        tag("style", Html(resources.files(__package__).joinpath("page.css").read_text("utf-8"))),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"
