"""Measures `events` and `facts` on generated logs of two sizes: one epoch's CPU time and memory, and a query's time.

python benchmarks/temporal.py [ROWS]
"""

import multiprocessing
import resource
import sys
import time
import timeit

import numpy as np
import pandas as pd
import psutil
import torch

import greedyq

TARGETS = 10_000


def generate(task: str, rows: int) -> pd.DataFrame:
    """Every target occurs, a few of them often. Half of the rows repeat an earlier row at a later time."""
    random = np.random.default_rng(0)
    sources = random.integers(rows // 20 if task == "events" else TARGETS, size=rows)
    events = np.column_stack([sources, random.integers(50, size=rows), TARGETS * random.random(rows) ** 3]).astype(int)
    repeats = np.flatnonzero(random.random(rows) < 0.5)
    events[repeats] = events[(repeats * random.random(len(repeats))).astype(int)]
    once = random.permutation(rows)[:TARGETS]
    events[once, 2] = np.arange(len(once))
    if task == "events":
        return pd.DataFrame({"user": events[:, 0], "item": events[:, 2], "time": np.arange(rows)})
    return pd.DataFrame(events, columns=["subject", "relation", "object"]).assign(time=np.arange(rows) // 200)


def measure(task: str, rows: int) -> dict[str, float]:
    table = generate(task, rows)
    memory, started = psutil.Process().memory_info().rss, time.process_time()
    model = greedyq.fit(table, task, epochs=1, pure=True, minutes=600, device="cpu", progress=False)
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - memory
    query = (lambda: model.next_items(1)) if task == "events" else (lambda: model.next_objects(1, 1))
    milliseconds = 1000 * np.median(timeit.repeat(query, timer=time.process_time, number=1, repeat=50))
    return {"fit, s": seconds, "added memory, MB": peak / 1e6, "query, ms": milliseconds}


def main() -> None:
    torch.set_num_threads(1)
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 30_000
    for task in "events", "facts":
        measure(task, 1000)  # loads the kernels
        figures = {}
        for size in rows, 10 * rows:
            with multiprocessing.get_context("fork").Pool(1) as pool:  # a new process has its own peak memory
                figures[f"{size:,} rows"] = pool.apply(measure, (task, size))
        table = pd.DataFrame(figures)
        print(task, table.assign(ratio=table.iloc[:, 1] / table.iloc[:, 0]).round(1), sep="\n", flush=True)


if __name__ == "__main__":
    main()
