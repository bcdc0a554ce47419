"""How every benchmark takes its times."""

import math
import time
from collections.abc import Callable, Iterable, Mapping


def best_times(
    contenders: Mapping[str, Callable[[], object]], seconds: float = 1.0, rounds: int = 5
) -> dict[str, float]:
    """Each contender's shortest call. They take turns, so that all see the same machine."""
    best = dict.fromkeys(contenders, math.inf)
    for _ in range(rounds):
        for name, call in contenders.items():
            stop = time.perf_counter() + seconds / rounds
            while True:
                start = time.perf_counter()
                call()
                end = time.perf_counter()
                best[name] = min(best[name], end - start)
                if end > stop:
                    break
    return best


def geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))
