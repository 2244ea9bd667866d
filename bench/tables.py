"""The workloads of tables, their files and their targets."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from cases import Case
from contestants import Contestants
from table import Row, Target

PEERS = ("pandas", "Polars")
TEXTS = 1000
ROWS_PER_KEY = 100

GROUP = Target(("pandas",), must=1.5, aim=2, aim_against=PEERS)
REORDER = Target(("pandas",), must=2, aim=1.1, aim_against=("Polars",))
READ = Target(("pandas",), must=0.6, aim=1, aim_against=("Polars",))


@cache
def write_files(rows: int, folder: Path) -> dict[str, str]:
    """The files are as pandas writes them by default. The keys are scattered, and x has ties for a sort to keep."""
    import pandas as pd

    generator = np.random.default_rng(1)
    keys = generator.choice(10**9, rows // ROWS_PER_KEY, replace=False)
    texts = pd.array([f"customer {number}" for number in generator.choice(10**5, TEXTS, replace=False)], dtype="str")
    tables = {
        "rows": {
            "text": texts.take(generator.integers(TEXTS, size=rows)),
            "key": generator.choice(keys, rows),
            "x": generator.normal(100, 15, rows).round(5),
        },
        "keys": {"key": keys, "weight": generator.random(len(keys))},
    }
    paths = {name: str(folder / f"{name} {rows}.parquet") for name in tables}
    for name, columns in tables.items():
        pd.DataFrame(columns).to_parquet(paths[name])
    return paths


def case(name: str, work: str, target: Target, rows: int) -> Case:
    """The work names a function of programs/table.aner, and its twin in each peer."""
    return Case(f"table {name}", "table", PEERS, target, {"work": work}, files=partial(write_files, rows))


def table_cases(rows: int) -> list[Case]:
    return [
        case("group by text", "group_by_text", GROUP, rows),
        case("group by integer", "group_by_key", GROUP, rows),
        case("join", "join", REORDER, rows),
        case("sort", "sort", REORDER, rows),
        case("read Parquet", "read_parquet", READ, rows),
    ]


GROWTH = {"group": "group_by_key", "join": "join", "sort": "sort", "median": "median", "window": "window"}


def measure_growth(contestants: Contestants, name: str, rows: int, rounds: int) -> Iterator[Row]:
    """A tenth of the rows has a tenth of the keys too. The result for it is compared with Polars's."""
    peer = "10 × a tenth"
    whole = case(f"growth {name}", GROWTH[name], Target((peer,), must=0.5), rows)
    tenth = replace(whole, name=f"{whole.name}, a tenth", files=partial(write_files, rows // 10))
    turns = [(contestants.aner_turn(whole), contestants.aner_turn(tenth)) for _ in range(rounds)]
    contestants.peer_turn(tenth, "Polars", 1).verify(turns[0][1], tenth, "Polars")
    long, short = (min(turn.seconds for turn in each) for each in zip(*turns, strict=True))
    yield Row(whole.name, long, {peer: 10 * short}, whole.target)
