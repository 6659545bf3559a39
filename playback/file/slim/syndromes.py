"""A Reed-Solomon code over a snapshot's 32-bit words: 2n syndromes correct any n wrong words."""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..format import MOST_SYNDROMES, WORD

Numbers = NDArray[np.uint64]

_PRIME = 2**32 - 5  # 2 generates its group. Word i counts 2**(i * j) times in syndrome j
_P = np.uint64(_PRIME)
# Modulo the prime, five words collide with five others. The mask keeps -1 and 4 apart.
_MASK = np.uint32(0x9E3779B9)
_ROW = 1024  # bytes: their sum, each times a number below the prime, is exact in a float
_MOST_TRIES = 5000
_ROWS_AT_ONCE = 8  # more would wake the threads of the linear algebra library


def _powers(base: Numbers, count: int) -> Numbers:
    """Row n is `base` to the nth."""
    found, step = np.ones((1, len(base)), np.uint64), base
    while len(found) < count:
        found, step = np.concatenate([found, found * step % _P]), step * step % _P
    return found[:count]


def _bases(word: int) -> Numbers:
    return np.array([pow(2, word * j, _PRIME) for j in range(MOST_SYNDROMES)], np.uint64)


@cache
def _within_row() -> NDArray[np.float64]:
    places = np.uint64(1) << np.arange(0, 8 * WORD, 8, dtype=np.uint64)
    words = _powers(_bases(1), _ROW // WORD)
    return (
        (words[:, None, :] * places[:, None] % _P).reshape(_ROW, MOST_SYNDROMES).astype(np.float64)
    )


@cache
def _of_rows(bits: int) -> Numbers:
    return _powers(_bases(_ROW // WORD), 1 << bits)


def _words(data: bytes) -> NDArray[np.uint32]:
    return np.frombuffer(data + bytes(-len(data) % _ROW), "<u4")


def syndromes(data: bytes) -> Numbers:
    rows = (_words(data) ^ _MASK).astype("<u4", copy=False).view(np.uint8).reshape(-1, _ROW)
    sums, weights = np.empty((len(rows), MOST_SYNDROMES)), _within_row()
    for at in range(0, len(rows), _ROWS_AT_ONCE):
        np.matmul(rows[at : at + _ROWS_AT_ONCE], weights, sums[at : at + _ROWS_AT_ONCE])
    turned = sums.astype(np.uint64) % _P * _of_rows(len(rows).bit_length())[: len(rows)] % _P
    total: Numbers = turned.sum(axis=0, dtype=np.uint64) % _P
    return total


def _missing(wanted: Sequence[int], data: bytes) -> Numbers:
    return (np.array(wanted, np.uint64) + _P - syndromes(data)[: len(wanted)]) % _P


def correct(guess: bytes, wanted: Sequence[int]) -> bytes | None:
    """Corrects `guess` to have the `wanted` syndromes. None if too many words are wrong."""
    missing = _missing(wanted, guess).tolist()
    locator = _locator(missing)
    if 2 * (len(locator) - 1) > len(missing):
        return None
    words = _words(guess) ^ _MASK
    # Its roots are the inverses of the wrong words' weights, so those of its reverse are these.
    weights = _powers(np.array([2], np.uint64), len(words))[:, 0]
    values = np.zeros(len(words), np.uint64)
    for coefficient in locator:
        values = (values * weights + np.uint64(coefficient)) % _P
    wrong = np.flatnonzero(values == 0).tolist()
    if len(wrong) != len(locator) - 1:
        return None
    for word in wrong:
        words[word] = (int(words[word]) + _error(missing, locator, int(weights[word]))) % _PRIME
    return (words ^ _MASK).astype("<u4").tobytes()[: len(guess)]


def spliced(
    guess: bytes, seams: Sequence[tuple[int, bytes]], wanted: Sequence[int]
) -> Iterator[bytes]:
    """Yields the correctable guesses made by copying the start of each seam over `guess`.

    A seam is an offset, and the bytes that belong from there up to an unknown point.
    """
    stride = 2
    while math.prod(len(data) // WORD // stride + 2 for _, data in seams) > _MOST_TRIES:
        stride += stride // 4 + 1
        if stride * len(seams) > 2 * len(wanted):
            return
    missing = _missing(wanted, guess)
    choices = [_lengths(guess, *seam, stride, len(wanted)) for seam in seams]
    for chosen in itertools.product(*choices):
        left = sum((change for _, change in chosen), missing) % _P
        # Strictly less: any data looks correctable with half as many errors as syndromes.
        if 2 * (len(_locator(left.tolist())) - 1) < len(wanted):
            laid = bytearray(guess)
            for (start, data), (length, _) in zip(seams, chosen, strict=True):
                laid[start : start + length] = data[:length]
            yield bytes(laid)


def _lengths(
    guess: bytes, start: int, data: bytes, stride: int, count: int
) -> list[tuple[int, Numbers]]:
    """Each length of a seam that is worth trying, and what it adds to the missing syndromes."""
    first, end = start // WORD, start + len(data)
    before = guess[first * WORD : end + -end % WORD]
    after = before[: start % WORD] + data + before[start % WORD + len(data) :]
    old, new = ((_words(side) ^ _MASK).astype(np.uint64) for side in (before, after))
    words = -(-len(before) // WORD)
    weights = _powers(_bases(1)[:count], words) * _bases(first)[:count] % _P
    sums = ((old + 2 * _P - new)[:words, None] % _P * weights % _P).cumsum(axis=0) % _P
    ends = sorted({*range(stride, words, stride), words} - {0})
    found = [(min(n * WORD - start % WORD, len(data)), sums[n - 1]) for n in ends]
    return [(0, np.zeros(count, np.uint64)), *found]


def _locator(missing: Sequence[int]) -> list[int]:
    """Returns the error locator: the shortest recurrence for these, by Berlekamp-Massey."""
    current, last, length, shift, last_miss = [1], [1], 0, 1, 1
    for n in range(len(missing)):
        miss = sum(map(operator.mul, current, missing[n::-1])) % _PRIME
        if miss:
            scale, before = miss * pow(last_miss, -1, _PRIME), current
            current = current + [0] * (shift + len(last) - len(current))
            for at, value in enumerate(last, shift):
                current[at] = (current[at] - scale * value) % _PRIME
            if 2 * length <= n:
                length, last, last_miss, shift = n + 1 - length, before, miss, 0
        shift += 1
    return (current + [0] * length)[: length + 1]


def _error(missing: Sequence[int], locator: list[int], weight: int) -> int:
    """Dividing one root out of the locator leaves a filter that passes that word's error alone."""
    quotient = [1]
    for coefficient in locator[1:-1]:
        quotient.append((quotient[-1] * weight + coefficient) % _PRIME)
    passed = sum(map(operator.mul, reversed(quotient), missing))
    gain = sum(value * pow(weight, n, _PRIME) for n, value in enumerate(reversed(quotient)))
    return passed * pow(gain, -1, _PRIME) % _PRIME
