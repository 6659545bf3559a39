"""Keeps the path of anyone's home folder, and so their name, out of what is sent to others."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, AnyStr

from ...engine.input import plain_data
from ...engine.input.exchanges import Exchange
from ...engine.loading.own_files import home_folder
from ...engine.messages import Message

#: Replaces the home folder where a replay needs the path. A replay puts in its own.
HOME = "<simreplay:home>"

_SLASH = r"(?:/|\\+)"
_NAME = r"""[^/\\\s"'<>|:;,*?()\[\]\0]+"""
_ANYONES = (
    # A name on Windows may have spaces, which shows only if the path goes on after it.
    rf"[A-Za-z]:{_SLASH}Users{_SLASH}(?!Public\b)"
    rf"(?:{_NAME}(?: {_NAME}){{1,3}}(?={_SLASH})|{_NAME})",
    rf"/(?:home|Users)/(?!Shared\b){_NAME}",
)


@cache
def _pattern(home: str | None) -> re.Pattern[str]:
    own = [_SLASH.join(map(re.escape, re.split(r"[/\\]", home))) + r"(?![\w-])"] if home else []
    return re.compile(rf"(?<![\w.])(?:{'|'.join([*own, *_ANYONES])})")


def redacted(text: str, placeholder: str = HOME) -> str:
    return _pattern(home_folder()).sub(placeholder, text)


def redacted_message(message: Message) -> Message:
    entity, other = (name and redacted(name) for name in (message.entity, message.associated))
    return Message(redacted(message.type), entity, other, message.setting)


def redacted_save(contents: bytes) -> bytes | None:
    """None if it holds such a path and is not text, which would break if it changed in length."""
    text = contents.decode(errors="surrogateescape")
    if (cleaned := redacted(text)) == text:
        return contents
    try:
        return None if "\0" in text else cleaned.encode()
    except UnicodeEncodeError:
        return None


def unredacted(text: AnyStr) -> AnyStr:
    """Puts in this user's home, with forward slashes, which no text format has to escape."""
    home = (home_folder() or "~").replace("\\", "/")
    if isinstance(text, str):
        return text.replace(HOME, home)
    return text.replace(HOME.encode(), home.encode(errors="surrogateescape"))


def redacted_exchange(exchange: Exchange) -> Exchange:
    """What was sent becomes a fingerprint. What came is kept whole if it is private."""
    sent = exchange.sent and exchange.sent._replace(data=None)
    exchange = exchange._replace(sent=sent, address=redacted(exchange.address))
    return exchange if exchange.is_private else _with_texts(exchange, _redacted_output)


def unredacted_exchange(exchange: Exchange) -> Exchange:
    if HOME in exchange.address:
        exchange = exchange._replace(address=unredacted(exchange.address))
    is_marked = HOME in exchange.outcome or HOME.encode().hex() in exchange.outcome
    return _with_texts(exchange, unredacted) if is_marked and not exchange.is_private else exchange


def _redacted_output(text: str | bytes) -> str | bytes:
    return redacted(text) if isinstance(text, str) else redacted_save(text) or text


def _with_texts(exchange: Exchange, change: Callable[[Any], Any]) -> Exchange:
    def changed(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(changed, value))
        if type(value) is dict:
            return {key: changed(item) for key, item in value.items()}
        return change(value) if type(value) in (str, bytes) else value

    outcome = plain_data.to_json(changed(plain_data.from_json(exchange.outcome)))
    return exchange._replace(outcome=outcome)
