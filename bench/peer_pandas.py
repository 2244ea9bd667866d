"""The workloads of tables in pandas."""

from functools import cache
from typing import Any

import pandas as pd

from peer import Job, fingerprint

read_once = cache(pd.read_parquet)


def version() -> str:
    return str(pd.__version__)


def check(result: Any) -> float:
    return fingerprint((cells.str.len() if name == "text" else cells).to_numpy() for name, cells in result.items())


def table(work: str, rows: str, keys: str) -> Job:
    left, right = read_once(rows), read_once(keys)

    def group(key: str) -> Any:
        return left.groupby(key, sort=False, as_index=False)["x"].agg(["mean", "size"])

    works = {
        "group_by_text": lambda: group("text"),
        "group_by_key": lambda: group("key"),
        "join": lambda: left.merge(right, on="key"),
        "sort": lambda: left.sort_values("x", kind="stable", ignore_index=True),
        "read_parquet": lambda: pd.read_parquet(rows),
    }
    return Job(works[work], check)
