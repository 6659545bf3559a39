"""What a recording keeps of its machine's language, encodings and kind of system."""

import contextlib
import json
import locale
import os
import re
import sys
import warnings
from dataclasses import dataclass, field, replace

#: Those that `gettext` and `locale` read. No other variable's value is ever stored.
VARIABLES = ("LANGUAGE", "LANG", "LC_ALL", "LC_MESSAGES", "LC_CTYPE", "LC_NUMERIC", "LC_TIME")
_CATEGORIES = ("ALL", "CTYPE", "COLLATE", "TIME", "MONETARY", "NUMERIC", "MESSAGES")
CATEGORIES: dict[int, str] = {
    vars(locale)[name]: name for name in (f"LC_{x}" for x in _CATEGORIES) if name in vars(locale)
}
_NAME, _PATH = re.compile(r"[\w .,:;=@()'+-]{0,1000}"), re.compile(r"[/\\]|\.\.")


@dataclass(frozen=True, slots=True)
class Machine:
    #: As `sys.platform`.
    system: str
    #: The default of `open`; and the locale's, which differs in Python's UTF-8 mode.
    encoding: str
    locale_encoding: str
    variables: dict[str, str] = field(default_factory=dict)
    #: What `locale.getdefaultlocale` gives.
    default_locale: tuple[str | None, ...] = ()
    #: The locale of each category at the start; and after `setlocale(LC_ALL, "")`, if that works.
    first_locales: dict[str, str] = field(default_factory=dict)
    user_locales: dict[str, str] = field(default_factory=dict)
    #: What `locale.localeconv` then gives, as JSON.
    conventions: str = "{}"

    @property
    def is_windows(self) -> bool:
        return self.system == "win32"

    @property
    def language(self) -> str:
        """Such as "de_DE.UTF-8", with the list that `gettext` prefers to that, if there is one."""
        name = self.user_locales.get("LC_ALL")
        name = name or self.variables.get("LC_ALL") or self.variables.get("LANG") or "C"
        preferred = self.variables.get("LANGUAGE")
        return f"{preferred} ({name})" if preferred else name

    def without_paths(self) -> "Machine":
        """Games and `gettext` make paths of these names, which a recording must not choose."""
        names = [*self.first_locales.values(), *self.user_locales.values()]
        has_locales = all(map(_is_name, names))
        has_default = all(_is_name(x or "") for x in self.default_locale)
        try:
            texts = [x for x in json.loads(self.conventions).values() if type(x) is str]
        except (ValueError, AttributeError, RecursionError):
            texts = []
        return replace(
            self,
            variables={name: x for name, x in self.variables.items() if _is_name(x)},
            default_locale=self.default_locale if has_default else (),
            first_locales=self.first_locales if has_locales else {},
            user_locales=self.user_locales if has_locales else {},
            conventions="{}" if any(map(_PATH.search, texts)) else self.conventions,
        )


def offset_name(ahead: int) -> str:
    """Such as "UTC+05:45", for a zone that is this many seconds ahead."""
    hours, minutes = divmod(abs(ahead) // 60, 60)
    return f"UTC{'-' if ahead < 0 else '+'}{hours:02}:{minutes:02}"


def _is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text)) and not _PATH.search(text)


def this_machine() -> Machine:
    """Call it before the game is loaded: `locale` would import a game's own `warnings.py`."""
    first, users, conventions = _locales(), {}, "{}"
    try:
        with contextlib.suppress(locale.Error, ValueError):
            locale.setlocale(locale.LC_ALL, "")
            users, conventions = _locales(), json.dumps(locale.localeconv(), separators=(",", ":"))
    finally:
        locale.setlocale(locale.LC_ALL, first["LC_ALL"])
    return Machine(
        system=sys.platform,
        encoding="utf-8" if sys.flags.utf8_mode else locale.getencoding(),
        locale_encoding=locale.getencoding(),
        variables={name: os.environ[name] for name in VARIABLES if name in os.environ},
        default_locale=_default_locale(),
        first_locales=first,
        user_locales=users,
        conventions=conventions,
    )


def _locales() -> dict[str, str]:
    return {name: locale.setlocale(category) for category, name in CATEGORIES.items()}


def _default_locale() -> tuple[str | None, ...]:
    with contextlib.suppress(ValueError, AttributeError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it is deprecated, and Python 3.15 may lack it
        return locale.getdefaultlocale()
    return ()
