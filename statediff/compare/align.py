"""Decides which item of one collection is which item of the other."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from itertools import accumulate

#: Indexes into the two collections. None on one side means removed, or inserted.
Pairs = list[tuple[int | None, int | None]]
#: How alike the items at two indexes are. Below zero, they cannot be the same item.
Likeness = Callable[[int, int], int]

_MOST_EQUAL_PAIRS = 200_000  # past this, SequenceMatcher takes minutes
_MOST_COMPARISONS = 40_000


def align(first: Sequence[Hashable], second: Sequence[Hashable], likeness: Likeness) -> Pairs:
    """Pairs two sequences, so that an insertion does not shift all that follows it."""
    shorter = min(len(first), len(second))
    head = next((n for n in range(shorter) if first[n] != second[n]), shorter)
    tail = next((n for n in range(shorter - head) if first[~n] != second[~n]), shorter - head)
    a, b = range(head, len(first) - tail), range(head, len(second) - tail)
    middle = _align_middle(first, second, a, b, likeness)
    ends = zip(range(a.stop, len(first)), range(b.stop, len(second)), strict=True)
    return [*((n, n) for n in range(head)), *middle, *ends]


def _align_middle(
    first: Sequence[Hashable], second: Sequence[Hashable], a: range, b: range, likeness: Likeness
) -> Pairs:
    left, right = [first[n] for n in a], [second[n] for n in b]
    counts = Counter(right)
    if sum(counts[key] for key in left) > _MOST_EQUAL_PAIRS:
        return _with_one_gap(a, b, lambda i, j: int(first[i] == second[j]))
    pairs: Pairs = []
    for _, i, i_end, j, j_end in SequenceMatcher(None, left, right, False).get_opcodes():
        pairs += _with_one_gap(a[i:i_end], b[j:j_end], likeness)
    if len(a) != len(b):
        return pairs
    edits = sum(i is None or j is None or first[i] != second[j] for i, j in pairs)
    in_place = sum(x != y for x, y in zip(left, right, strict=True))
    return pairs if edits < in_place else [*zip(a, b, strict=True)]


def _with_one_gap(a: range, b: range, likeness: Likeness) -> Pairs:
    """Pairs two runs in order. The longer one's surplus goes where the rest then fit best."""
    if len(a) == len(b):
        return [*zip(a, b, strict=True)]
    count = min(len(a), len(b))
    before = [0, *accumulate(likeness(a[n], b[n]) for n in range(count))]
    after = [0, *accumulate(likeness(a[~n], b[~n]) for n in range(count))]
    cut = max(range(count + 1), key=lambda n: (before[n] + after[count - n], n))
    a_end, b_end = len(a) - count + cut, len(b) - count + cut
    return [
        *zip(a[:cut], b[:cut], strict=True),
        *((i, None) for i in a[cut:a_end]),
        *((None, j) for j in b[cut:b_end]),
        *zip(a[a_end:], b[b_end:], strict=True),
    ]


def match(first: Sequence[Hashable], second: Sequence[Hashable], likeness: Likeness) -> Pairs:
    """Pairs equal keys wherever they are, and then what is left by likeness."""
    places: dict[Hashable, deque[int]] = defaultdict(deque)
    for j, key in enumerate(second):
        places[key].append(j)
    partners = {i: places[key].popleft() for i, key in enumerate(first) if places[key]}
    left = [i for i in range(len(first)) if i not in partners]
    right = dict.fromkeys(sorted(j for rest in places.values() for j in rest))
    if len(left) * len(right) <= _MOST_COMPARISONS:
        candidates = sorted((-likeness(i, j), i, j) for i in left for j in right)
    else:
        candidates = [(-likeness(i, j), i, j) for i, j in zip(left, right, strict=False)]
    for unlikeness, i, j in candidates:
        if unlikeness <= 0 and i not in partners and j in right:
            partners[i] = j
            del right[j]
    return [*((i, partners.get(i)) for i in range(len(first))), *((None, j) for j in right)]
