"""Timing rivals side by side. Run nothing else meanwhile."""

import time
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared" / "data"


def race(*calls, seconds=2.0, least=1):
    """Each call's best time, taking turns so that noise falls on all alike."""
    best, spent, runs = [float("inf")] * len(calls), [0.0] * len(calls), 0
    while runs < least or (min(spent) < seconds / len(calls) and runs < 200):
        for index, call in enumerate(calls):
            if runs < least or spent[index] < seconds:
                start = time.perf_counter()
                call()
                took = time.perf_counter() - start
                best[index], spent[index] = min(best[index], took), spent[index] + took
        runs += 1
    return best


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def ratio(theirs, ours):
    return f"{theirs / ours:.1f}×"


def heading(*columns):
    print()
    line(*columns)
    line(*["---"] * len(columns))


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def run_parts(parts, names):
    for part in parts:
        if not names or part.__name__ in names:
            part()
