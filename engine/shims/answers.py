"""Records and replays a script's queries to the machine, such as screen modes or time zone."""

import builtins
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar, cast

import pygame

from ..input import events, plain_data
from ..input.events import InputEvent, input_event
from ..tool_work import shims

T = TypeVar("T")

_ERRORS = ("TypeError", "ValueError", "IndexError", "OverflowError", "RuntimeError")


class Answers:
    """In a person's run the real call answers, and changed answers are recorded for the replay.

    Any other run gets the defaults, so that a seed gives the same run on every machine.
    """

    def __init__(self) -> None:
        #: Set while a person plays. Called to record each answer that differs from the last.
        self.record: Callable[[InputEvent], None] | None = None
        #: The latest answer to each question, as JSON: a value or an error.
        self._known: dict[str, str] = {}
        #: This frame's recorded answers, by question and by how often it was already asked.
        self._due: dict[tuple[str, int], str] = {}
        self._asked: Counter[str] = Counter()

    def start_frame(self, recorded: list[dict[str, Any]]) -> None:
        # A library that asked in the recording may have a cached answer in this run.
        self._known |= {
            q: answer for (q, asked), answer in self._due.items() if asked >= self._asked[q]
        }
        self._due = {(each["question"], each["asked"]): each["answer"] for each in recorded}
        self._asked.clear()

    def ask(self, question: str, real: Callable[[], T], default: T | Exception) -> T:
        asked = self._asked[question]
        self._asked[question] += 1
        if not self.record:
            if (question, asked) in self._due:
                self._known[question] = self._due[question, asked]
            return cast(T, _decode(self._known.get(question) or _encode(default)))
        try:
            with shims(on=False):
                found = real()
        except Exception as error:
            self._note(question, asked, _encode(error), default)
            raise
        self._note(question, asked, _encode(found), default)
        return found

    def _note(self, question: str, asked: int, answer: str, default: object) -> None:
        if self.record and answer != (self._known.get(question) or _encode(default)):
            self._known[question] = answer
            self.record(input_event(events.ANSWER, question=question, asked=asked, answer=answer))

    def shim(self, function: Any, default: object) -> Callable[..., Any]:
        """Returns a shim that answers through `ask`. Its arguments are part of the question."""

        def call(*arguments: Any, **options: Any) -> Any:
            question = f"{function.__name__}{[*arguments, *options.items()]}"
            return self.ask(question, lambda: function(*arguments, **options), default)

        return call


def _encode(answer: object) -> str:
    if isinstance(answer, Exception):
        return plain_data.to_json({"error": type(answer).__name__, "message": str(answer)})
    return plain_data.to_json([answer])


def _decode(encoded: str) -> object:
    match plain_data.from_json(encoded):
        case [answer]:
            return answer
        case {"error": name, "message": message} if name in _ERRORS:
            raise getattr(builtins, name)(message)
        case other:
            raise pygame.error(other.get("message") if isinstance(other, dict) else other)
