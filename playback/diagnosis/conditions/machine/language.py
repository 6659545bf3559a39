"""Gives the game other languages and their ways with numbers. No locale need be installed."""

import _locale
import json
import locale
import os
import re
import sys
import unicodedata
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .....engine.host import Options
from .....engine.in_place import original
from .....engine.input.machine import CATEGORIES, VARIABLES, this_machine
from .....engine.patches import when_imported
from .....engine.shims import overrides
from .....statediff import Difference
from .....statediff.graph import Text
from ...call_sites import CallSiteRecorder
from ...run_conditions import STILL
from .row import IF_ONLY_SHOWN, MachineShim, is_none_or_absent, machine_kind


class _Language(NamedTuple):
    title: str
    #: The value of LANGUAGE.
    code: str
    locale: str
    decimal_point: str
    thousands_sep: str
    currency_symbol: str


_LANGUAGES = (
    _Language("German", "de", "de_DE", ",", ".", "€"),
    _Language("American English", "en", "en_US", ".", ",", "$"),
    _Language("French", "fr", "fr_FR", ",", "\u202f", "€"),
    _Language("Japanese", "ja", "ja_JP", ".", ",", "¥"),
    _Language("Spanish", "es", "es_ES", ",", ".", "€"),
    _Language("Russian", "ru", "ru_RU", ",", "\u202f", "₽"),
    _Language("Brazilian Portuguese", "pt_BR", "pt_BR", ",", ".", "R$"),
    _Language("Chinese", "zh_CN", "zh_CN", ".", ",", "¥"),
)
#: The rest of `localeconv`, as in en_US. Without it `locale.currency` would raise.
_CONVENTIONS = {
    **dict.fromkeys(("grouping", "mon_grouping"), (3, 3, 0)),
    **dict.fromkeys(("frac_digits", "int_frac_digits"), 2),
    **dict.fromkeys(("p_cs_precedes", "n_cs_precedes", "p_sign_posn", "n_sign_posn"), 1),
    **dict.fromkeys(("p_sep_by_space", "n_sep_by_space"), 0),
    "negative_sign": "-",
}
_TRANSLATOR = re.compile(r"<.*Translations\b.*>")


def _with_language(options: Options, setting: int) -> Options:
    """Gives the host this language, in the way that a recording's is given."""
    if setting == STILL:
        return options
    language = _LANGUAGES[setting - 1]
    name = f"{language.locale}.UTF-8"
    conventions = _CONVENTIONS | {"currency_symbol": language.currency_symbol}
    for prefix in "", "mon_":
        conventions[f"{prefix}decimal_point"] = language.decimal_point
        conventions[f"{prefix}thousands_sep"] = language.thousands_sep
    # Python starts with only LC_CTYPE set.
    first = {x: name if x == "LC_CTYPE" else "C" for x in CATEGORIES.values() if x != "LC_ALL"}
    machine = replace(
        options.machine or this_machine(),
        variables=dict.fromkeys(VARIABLES, name) | {"LANGUAGE": language.code},
        default_locale=(language.locale, "UTF-8"),
        first_locales=first | {"LC_ALL": ";".join(map("=".join, first.items()))},
        user_locales=dict.fromkeys(CATEGORIES.values(), name),
        conventions=json.dumps(conventions),
    )
    return replace(options, machine=machine, is_other_machine=True)


class _OtherLanguage(MachineShim):
    """Notes where the game asks for the language, and sorts texts as a locale does."""

    def __init__(self, call_sites: CallSiteRecorder, setting: int) -> None:
        super().__init__(call_sites, setting)
        call_sites.through = ("os", "collections", "gettext", "locale")
        self._real_setlocale = original(_locale.setlocale)
        for name in "setlocale", "localeconv":
            call_sites.after(_locale, name, lambda *_: self.note_call())
        call_sites.set_checked(
            _locale,
            strxfrm=partial(self._collate, original(_locale.strxfrm), _sort_key),
            strcoll=partial(self._collate, original(_locale.strcoll), _compare),
        )
        call_sites.set(overrides, has_other_language=lambda: self.note_call() and self.is_varied)
        self._watch_variables()
        if self.is_varied:
            call_sites.stack.enter_context(when_imported("gettext", self._install_fallback_catalog))

    def is_answer(self, value: object) -> bool:
        return is_none_or_absent(value)

    def is_output(self, difference: Difference) -> bool:
        sides = difference.recorded, difference.replayed
        is_translator = any(type(x) is Text and _TRANSLATOR.fullmatch(x) for x in sides)
        return is_translator or self.is_changed_text(difference)

    def _watch_variables(self) -> None:
        kind: Any = type(os.environ)
        real = kind.__getitem__

        def get(environment: Any, name: Any) -> Any:
            if type(name) is str and name in VARIABLES:
                self.note_call()
            return real(environment, name)

        self.call_sites.set(kind, __getitem__=get)

    def _install_fallback_catalog(self) -> None:
        """If a missing catalog would stop the game, it gets that of another language."""
        gettext = sys.modules["gettext"]
        real = gettext.find

        def find(
            domain: Any, localedir: Any = None, languages: Any = None, all: Any = False
        ) -> Any:
            found, caller = real(domain, localedir, languages, all), sys._getframe(1)
            if found or languages or caller.f_code is not gettext.translation.__code__:
                return found
            return found if caller.f_locals["fallback"] else _catalogs(domain, localedir)[:1]

        self.call_sites.set(gettext, find=find)

    def _collate(self, real: Any, imitation: Any, /, *texts: str) -> Any:
        self.note_call()
        is_lacking = locale.setlocale(locale.LC_COLLATE) != self._real_setlocale(locale.LC_COLLATE)
        return (imitation if self.is_varied and is_lacking else real)(*texts)


def _catalogs(domain: str, folder: Any) -> list[str]:
    return sorted(map(str, Path(folder).glob(f"*/LC_MESSAGES/{domain}.mo"))) if folder else []


def _sort_key(text: str) -> str:
    """By letters first, and only then by accents and case, as most locales sort."""
    parts = unicodedata.normalize("NFD", text)
    letters = "".join(part for part in parts if not unicodedata.combining(part))
    return f"{letters.casefold()}\1{parts.swapcase()}"


def _compare(one: str, other: str) -> int:
    return (_sort_key(one) > _sort_key(other)) - (_sort_key(one) < _sort_key(other))


KIND = machine_kind(
    "language",
    [f"the language set to {language.title}" for language in _LANGUAGES],
    advice="Sort, look up and parse by ids and plain numbers, and translate or format only what "
    f"you show. {IF_ONLY_SHOWN}",
    install=_OtherLanguage,
    hook_options=_with_language,
    source="the language or the locale",
)
