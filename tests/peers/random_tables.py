"""Seeded tables, and their values as Aner source. A letter stands for each type of column."""

import json
from datetime import date, datetime, timedelta
from random import Random
from typing import Any

import numpy as np
import polars as pl

TYPES = {"I": pl.Int64, "F": pl.Float64, "S": pl.String, "B": pl.Boolean, "D": pl.Date, "T": pl.Datetime("us")}
TYPE_NAMES = {"I": "Int64", "F": "Float64", "S": "String", "B": "Bool", "D": "Date", "T": "Time"}
ANY = "".join(TYPES)

# The last two are in another order in UTF-16.
WORDS = ["", "a", "A", "ab", "abc", "b", " a b\t", 'a,"b"\nc', "é", "Éa", "Straße", "日本語", "\xa0я", "\ufb00", "😀"]
DAYS = [date(1969, 12, 31), date(1970, 1, 1), date(2000, 2, 29), date(2021, 1, 3), date(1, 1, 1), date(9999, 12, 31)]
DATE_FORMATS = ["%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y"]
TIME_FORMATS = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%m/%d/%Y %I:%M %p"]
LARGE = 30_000  # rows, which make several batches and several tasks for threads


def letter(cells: pl.Series) -> str:
    return next(each for each, dtype in TYPES.items() if cells.dtype == dtype)


def names_of(table: pl.DataFrame, letters: str) -> list[str]:
    return [cells.name for cells in table if letter(cells) in letters]


def would_round(columns: pl.DataFrame) -> bool:
    """Whether Polars would round an Int64 to set it beside a Float64. Aner compares them exactly, or refuses."""
    integers = (columns[name] for name in names_of(columns, "I"))
    return bool(names_of(columns, "F")) and any(not cells.is_between(-(2**53), 2**53).all() for cells in integers)


def value(random: Random, kind: str) -> Any:
    """Often one of a few, so that values meet again."""
    usual = random.random() < 0.7
    match kind:
        case "I":
            return random.randint(-3, 4) if usual else random.randint(-(10**5), 10**5)
        case "F":
            return random.choice([-2.5, -1.0, -0.0, 0.0, 0.1, 0.5, 2.0]) if usual else random.gauss(0, 100)
        case "S":
            return random.choice(WORDS) if usual else "".join(random.choices(WORDS, k=random.randint(2, 6)))
        case "B":
            return random.random() < 0.5
        case "D":
            return random.choice(DAYS) if usual else date(1970, 1, 1) + timedelta(random.randint(-30_000, 30_000))
    microseconds = random.choice([0, 86_400 * 10**6 - 1]) if usual else random.randrange(86_400 * 10**6)
    return datetime.combine(value(random, "D"), datetime.min.time()) + timedelta(microseconds=microseconds)


def pool(random: Random, kind: str, size: int) -> list[Any]:
    """The values of a column. Some have extreme numbers, and some are numbers or dates that are written as text."""
    special = random.random()
    if kind == "S" and special < 0.4:
        form = random.choice([*DATE_FORMATS, *TIME_FORMATS])
        start = datetime(1970, 1, 1)
        return [(start + timedelta(seconds=random.randint(-(2**31), 2**31))).strftime(form) for _ in range(size)]
    if kind == "S" and special < 0.55:
        written = random.choice("IF")
        return [str(value(random, written)) for _ in range(size)]
    extremes = {"I": [2**53 + 1, 2**62, 2**63 - 1, -(2**63)], "F": [1e-9, 2.0**53, -1e22]}.get(kind, [])
    return [value(random, kind) for _ in range(size)] + (extremes if special < 0.15 else [])


def column(random: Random, values: pl.Series, rows: int) -> pl.Series:
    """Draws cells from the values. Some columns are sorted, so that a batch has values that no earlier one had."""
    generator = np.random.default_rng(random.getrandbits(32))
    cells = values.gather(generator.integers(len(values), size=rows))
    share = random.choices([0, 0.02, 0.3, 1], [8, 3, 8, 1])[0]
    cells = cells.set(pl.Series(generator.random(rows) < share), None)
    return cells.sort(nulls_last=random.random() < 0.5) if random.random() < 0.15 else cells


def fresh_column(random: Random, kind: str, rows: int) -> pl.Series:
    distinct = min(random.choice([1, 3, 3, 10, 10, 100, 3000]), rows + 1)
    return column(random, pl.Series(pool(random, kind, distinct), dtype=TYPES[kind]), rows)


def table(random: Random, rows: int, kinds: str) -> pl.DataFrame:
    names = [f"{kind.lower()}{random.choice(['', '', '', ' é'])}{i}" for i, kind in enumerate(kinds)]
    return pl.DataFrame({name: fresh_column(random, kind, rows) for name, kind in zip(names, kinds, strict=True)})


def literal(x: Any) -> str:
    match x:
        case list():
            return f"List({', '.join(map(literal, x))})"
        case datetime():
            return f'Time.try_parse("{x}").unwrap()'
        case date():
            return f'Date.try_parse("{x}").unwrap()'
        case int() if x == -(2**63):
            return f"({x + 1} - 1)"
    return json.dumps(x, ensure_ascii=False)
