"""Random chains of verbs give Polars's tables, and the same bits whether eager or lazy, on one thread or two.

ANER_TABLE_SEEDS=0:5000 runs more chains, and ANER_TABLE_SEEDS=17:18 the one of a failure.
"""

import os
from collections import Counter

import pytest
import random_tables
from random_tables import ANY, LARGE
from table_chain import JOIN_CODES, Chain
from table_operations import AGGREGATES, OF_CELLS, WINDOWS, Unsuited
from table_verbs import VERBS

USUAL_SEEDS = range(150)
SEEDS = range(*map(int, chosen.split(":"))) if (chosen := os.environ.get("ANER_TABLE_SEEDS")) else USUAL_SEEDS
EXPECTED = {
    *VERBS,
    *(operation.name for operation in OF_CELLS + AGGREGATES + WINDOWS),
    "over",
    *JOIN_CODES,
    *(f"refusal: {reason}" for reason in ("overflow", "row", "pivot")),
}


def grow(chain):
    random = chain.random
    rows = LARGE + random.randrange(999) if chain.seed % 12 == 11 else random.choice([0, 1, 2, 5, 12, 12, 40, 40, 300])
    chain.begin(random_tables.table(random, rows, "".join(random.sample(ANY + "IFS", 9))))
    length = random.randint(1, 8)
    while len(chain.steps) < length:
        (name,) = random.choices(list(VERBS), [weight for _, weight in VERBS.values()])
        try:
            VERBS[name][0](chain)
        except Unsuited:
            continue
        chain.reached[name] += 1


@pytest.mark.timeout(300 + len(SEEDS))
def test_random_chains_of_verbs(start_kernel, tmp_path):
    eager = start_kernel("--threads", "2")
    # A source's batches are a small part of the memory limit.
    one_thread = start_kernel("--threads", "1", "--max-memory", "32MiB")
    two_threads = start_kernel("--threads", "2", "--max-memory", "16MiB")
    for kernel in eager, one_thread, two_threads:
        kernel.ok("import aner.data")

    reached = Counter()
    for seed in SEEDS:
        chain = Chain(seed, eager, tmp_path, reached)
        grow(chain)
        chain.repeat(one_thread, "read_parquet")
        chain.repeat(one_thread, "scan_parquet" if seed // 12 % 2 else "scan_csv")
        chain.repeat(two_threads, "scan_csv" if seed // 12 % 2 else "scan_parquet")
    if len(SEEDS) >= len(USUAL_SEEDS):
        assert EXPECTED - set(reached) == set()
