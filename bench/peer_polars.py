"""The workloads of tables in Polars, which is asked for the order of rows that Aner and pandas give."""

from functools import cache
from typing import Any

import polars as pl

from peer import Job, fingerprint

read_once = cache(pl.read_parquet)


def version() -> str:
    return str(pl.__version__)


def check(result: Any) -> float:
    return fingerprint((cells.str.len_chars() if cells.name == "text" else cells).to_numpy() for cells in result)


def table(work: str, rows: str, keys: str) -> Job:
    left, right, x = read_once(rows), read_once(keys), pl.col("x")
    works = {
        "group_by_text": lambda: left.group_by("text", maintain_order=True).agg(x.mean(), pl.len()),
        "group_by_key": lambda: left.group_by("key", maintain_order=True).agg(x.mean(), pl.len()),
        "join": lambda: left.join(right, on="key", maintain_order="left"),
        "sort": lambda: left.sort("x", maintain_order=True),
        "read_parquet": lambda: pl.read_parquet(rows),
        "median": lambda: left.group_by("key", maintain_order=True).agg(x.median()),
        "window": lambda: left.with_columns(rank=x.rank("min").over("key")),
    }
    return Job(works[work], check)
