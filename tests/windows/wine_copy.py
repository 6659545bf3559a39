"""Wine 8 aborts on `CopyFile2`, which `shutil.copy2` calls from Python 3.12.

install.sh has Python import this at its start.
"""

import _winapi
import sys


def copy_file(source, target, flags, progress=None):
    import ctypes

    sys.audit("_winapi.CopyFile2", source, target, flags)
    if not ctypes.windll.kernel32.CopyFileW(source, target, False):
        raise ctypes.WinError()


if hasattr(_winapi, "CopyFile2"):
    _winapi.CopyFile2 = copy_file
