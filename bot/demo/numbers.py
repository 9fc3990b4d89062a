"""Made-up benchmark results and model outputs, as the demo's builds archive them."""

import json
import math
import random

MILLISECONDS = {"conv2d": 12.4, "batch_norm": 3.1, "dense": 5.6, "pooling": 1.9, "softmax": 0.8, "relu": 0.4}
BASE_RUNS = 14
BENCHMARKS = {"benchmarks": ["bench/*.json"]}
OUTPUTS = ["out/*.json"]

_noise = random.Random(0)


def timings(**slower_by: float) -> dict[str, str]:
    """Returns a benchmark file with up to 1.5% of noise, and the named benchmarks slower by a factor."""
    rows = [
        {"name": name, "unit": "ms", "value": usual * slower_by.get(name, 1) * _noise.uniform(0.985, 1.015)}
        for name, usual in MILLISECONDS.items()
    ]
    return {"bench/operators.json": json.dumps(rows)}


def logits(error: float = 0) -> dict[str, str]:
    values = [math.sin(at) * 4 + error * math.cos(3 * at) for at in range(100)]
    return {"out/resnet.json": json.dumps({"logits": values})}
