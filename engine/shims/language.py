"""Gives a replay the language, the text encoding and the line ends of its recording's machine."""

import _locale
import codecs
import contextlib
import io
import json
import locale
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from ..in_place import original
from ..input.machine import CATEGORIES, VARIABLES, Machine
from ..patches import Patches
from ..tool_work import this_thread
from . import overrides
from .files.disk import Disk

_ENCODING = re.compile(r"(utf|cp|iso|ansi|us|ascii|latin|koi|euc|gb|big|shift|tis)[\w.-]*", re.I)


def install(patches: Patches, machine: Machine | None, disk: Disk) -> None:
    """Without an overlay, text files are left alone: the user's own would be rewritten wrongly."""
    if machine is None:
        return
    patches.stack.callback(_set_variables, dict(os.environ))
    _set_variables(machine.variables)
    _Locales(patches, machine)
    if len(machine.default_locale) == 2:
        patches.set_checked(
            locale, _check_any_locale, getdefaultlocale=lambda envvars=(): machine.default_locale
        )
    if disk.folder and _is_encoding(machine.encoding) and _is_encoding(machine.locale_encoding):
        _install_text(patches, machine, machine.is_windows != (os.name == "nt"))


def install_preferences(
    patches: Patches, system: Any, machine: Machine, recorded: Callable[[Any, object], Any]
) -> None:
    """For pygame-ce's `system` module. `recorded` is a script's `Answers.shim`."""
    default = preferred_locales(machine)
    ask = recorded(original(system.get_pref_locales), default)

    def get_pref_locales() -> Any:
        return preferred_locales(machine) if overrides.has_other_language() else ask()

    patches.set_checked(system, None, get_pref_locales=get_pref_locales)


def preferred_locales(machine: Machine) -> list[dict[str, str | None]]:
    """In the form of pygame-ce's `get_pref_locales`."""
    name = next(iter(machine.default_locale), None) or "C"
    language, _, country = name.partition("_")
    return [] if name == "C" else [{"language": language, "country": country or None}]


def _check_any_locale(real: Any, /, *given: Any, **options: Any) -> None:
    """This system may not know the name of the recorded locale."""
    with contextlib.suppress(ValueError):
        real(*given, **options)


def _set_variables(values: Mapping[str, str]) -> None:
    for name in VARIABLES:
        if name in values:
            with contextlib.suppress(UnicodeError):
                os.environ[name] = values[name]
        else:
            os.environ.pop(name, None)


def _is_encoding(name: str) -> bool:
    with contextlib.suppress(LookupError):
        return bool(_ENCODING.fullmatch(name) and codecs.lookup(name))
    return False


def _install_text(patches: Patches, machine: Machine, has_other_line_ends: bool) -> None:
    real, line_end = io.TextIOWrapper.__init__, "\r\n" if machine.is_windows else "\n"
    encodings = {None: machine.encoding, "locale": machine.locale_encoding}

    def wrap(
        text: Any,
        /,
        buffer: Any,
        encoding: Any = None,
        errors: Any = None,
        newline: Any = None,
        *more: Any,
        **options: Any,
    ) -> None:
        if not this_thread.are_shims_off:
            encoding = encodings[encoding] if encoding in (None, "locale") else encoding
            # For reading, `newline` would also stop other line ends from being taken.
            if newline is None and has_other_line_ends and not buffer.readable():
                newline = line_end
        real(text, buffer, encoding, errors, newline, *more, **options)

    patches.set(io.TextIOWrapper, __init__=wrap)
    patches.set(os, linesep=line_end)
    patches.set_checked(
        io, None, text_encoding=lambda given, _=2, /: machine.encoding if given is None else given
    )
    patches.set_checked(
        locale,
        None,
        getencoding=lambda: machine.locale_encoding,
        getpreferredencoding=lambda do_setlocale=True: machine.encoding,
    )


class _Locales:
    """Keeps the names that `setlocale` gives, since this machine may lack the recorded locale."""

    def __init__(self, patches: Patches, machine: Machine) -> None:
        self._real, self._conventions = original(_locale.setlocale), original(_locale.localeconv)
        self._machine, self._now = machine, dict(machine.first_locales)
        recorded = machine.first_locales, machine.user_locales
        #: Maps each name that `setlocale` may have returned to its locale in each category.
        self._named = {x: dict.fromkeys(each, x) for each in recorded for x in each.values()}
        self._named |= {each["LC_ALL"]: each for each in recorded if "LC_ALL" in each}
        patches.stack.callback(self._real, locale.LC_ALL, self._real(locale.LC_ALL))
        patches.set_checked(_locale, None, setlocale=self._set, localeconv=self._localeconv)

    def _set(self, category: Any, name: Any = None, /) -> Any:
        self._real(category)  # which `sim check` watches, to find the line that asked
        if (label := CATEGORIES.get(category)) not in self._now:
            return self._real(category, name)
        if name is not None:
            self._change(category, self._by_category(category, name))
        return self._now[label]

    def _by_category(self, category: int, name: Any) -> Mapping[str, str]:
        if name == "" and not self._machine.user_locales:
            raise locale.Error("unsupported locale setting")
        known = self._machine.user_locales if name == "" else self._named.get(name)
        return known or dict.fromkeys(self._now, self._real(category, name))

    def _change(self, category: int, names: Mapping[str, str]) -> None:
        now = self._now
        for each, label in CATEGORIES.items():
            if category in (each, locale.LC_ALL) and label in names:
                now[label] = names[label]
                if each not in (locale.LC_ALL, locale.LC_CTYPE):
                    with contextlib.suppress(locale.Error):
                        self._real(each, now[label])
        if category != locale.LC_ALL:
            parts = {label: name for label, name in now.items() if label != "LC_ALL"}
            mixed = ";".join(map("=".join, parts.items()))
            now["LC_ALL"] = mixed if len({*parts.values()}) > 1 else now[CATEGORIES[category]]
            self._named[now["LC_ALL"]] = dict(now)

    def _localeconv(self) -> dict[str, Any]:
        found: dict[str, Any] = self._conventions()
        with contextlib.suppress(ValueError, AttributeError, KeyError, RecursionError):
            recorded, users = json.loads(self._machine.conventions), self._machine.user_locales
            for key in found:
                is_numeric = key in ("decimal_point", "thousands_sep", "grouping")
                label = "LC_NUMERIC" if is_numeric else "LC_MONETARY"
                if self._now[label] == users[label] and type(recorded.get(key)) is type(found[key]):
                    found[key] = recorded[key]
        return found
