def functions() -> dict[str, tuple[int, int]]:
    """By name, the address of each function, and of one that flips its result's last bit."""

def imports(inside: int, /) -> list[tuple[bytes, int]]:
    """The name and the slot of each import of the library that holds this address."""

def swap(slot: int, function: int, /) -> int:
    """Returns what the slot held."""
