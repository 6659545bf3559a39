"""Builds HTML from elements. Any text that is not an element is escaped."""

import html
import re
from collections.abc import Iterable
from importlib import resources

_EMPTY = ("img", "meta")
# XML cannot represent these characters, and a terminal would act on them.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
)


class Html(str):
    __slots__ = ()


Content = str | Iterable["Content"] | None


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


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
