"""Has Windows kill our children when this process ends, even if they hang in C."""

import ctypes
import struct
import sys
from functools import cache

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = ctypes.c_void_p

_EXTENDED_LIMITS = 9
#: JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set.
_LIMITS = struct.Struct("16xI" + ("124x" if sys.maxsize > 2**32 else "92x"))
# The second leaves out the programs that a game starts, such as a browser.
_KILL_ON_CLOSE, _SILENT_BREAKAWAY = 0x2000, 0x1000
_SET_QUOTA_AND_TERMINATE = 0x101


@cache
def _job() -> ctypes.c_void_p:
    """Its handle stays open until this process ends."""
    job = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))
    limits = _LIMITS.pack(_KILL_ON_CLOSE | _SILENT_BREAKAWAY)
    _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, len(limits))
    return job


def end_with_us(child: int) -> None:
    """If this fails, the child's own thread still ends it."""
    process = ctypes.c_void_p(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, child))
    _kernel.AssignProcessToJobObject(_job(), process)
    _kernel.CloseHandle(process)
