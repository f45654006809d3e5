"""Times contenders in turns, so that a change in the machine's load falls on all alike."""

import statistics
import time
from collections.abc import Callable, Mapping


def medians(
    contenders: Mapping[str, Callable[[], object]], turns: int, runs_a_turn: int = 1
) -> dict[str, float]:
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(turns):
        for name, run in contenders.items():
            for _ in range(runs_a_turn):
                start = time.perf_counter()
                run()
                samples[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in samples.items()}


def seconds(value: float) -> str:
    if value < 1e-3:
        return f"{value * 1e6:.0f} µs"
    return f"{value * 1e3:.1f} ms" if value < 1 else f"{value:.2f} s"


def megabytes(value: float) -> str:
    return f"{value / 1e6:.0f} MB"


def report(title: str, figures: Mapping[str, float], unit: Callable[[float], str] = seconds) -> None:
    """Prints a table row. Each peer's figure is followed by its ratio to toolpen's."""
    ours = figures["toolpen"]
    peers = [f"{name} {unit(it)} ({it / ours:.2f}x)" for name, it in figures.items() if name != "toolpen"]
    print(f"| {title} | {unit(ours)} | {', '.join(peers)} |", flush=True)
