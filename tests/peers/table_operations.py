"""Each operator, function, aggregate and window of an expression: its types, its source, and its meaning in Polars."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import Any

import numpy as np
import polars as pl
from random_tables import ANY, DATE_FORMATS, TIME_FORMATS, TYPE_NAMES, TYPES, WORDS, letter, value


class Unsuited(Exception):
    """What was drawn does not apply to this table, or has no one right answer."""


@dataclass(frozen=True)
class Operation:
    """A signature such as "IF>F" has the types of the operands and of the result.

    The source has {0}, {1}, ... for the operands and then the settings; {0:bare} may also be a plain value. The
    meaning takes the same, with expressions for the operands. If it loses a cell, an error is due that has the
    word `refusal`.
    """

    name: str
    signatures: str
    source: str
    meaning: Callable[..., pl.Expr]
    settings: Callable[[Random, pl.Series], tuple[Any, ...]] = lambda random, cells: ()
    tolerance: float = 0
    refusal: str | None = None


def method(name: str, signatures: str, meaning: Callable[..., pl.Expr], arguments: str = "", **more: Any) -> Operation:
    return Operation(name, signatures, f"{{0}}.{name}({arguments})", meaning, **more)


def infix(name: str, signatures: str, meaning: Callable[..., pl.Expr]) -> list[Operation]:
    sources = f"({{0}} {name} {{1:bare}})", f"({{0:bare}} {name} {{1}})"
    return [Operation(name, signatures, source, meaning) for source in sources]


def each(pattern: str, kinds: str = ANY) -> str:
    return " ".join(pattern.replace("x", kind) for kind in kinds)


def one_of(*choices: Any) -> Callable[[Random, pl.Series], tuple[Any, ...]]:
    return lambda random, _: (random.choice(choices),)


def by_numpy(function: np.ufunc) -> Callable[..., pl.Expr]:
    """Polars divides by a single number through its reciprocal, and its remainder has the divisor's sign."""

    def compute(operands: list[pl.Series]) -> pl.Series:
        with np.errstate(all="ignore"):
            return pl.Series(function(*(cells.fill_null(1).to_numpy() for cells in operands)))

    return lambda a, b: pl.when(a.is_not_null() & (b != 0)).then(pl.map_batches([a, b], compute))


def wide(x: pl.Expr) -> pl.Expr:
    """Makes room for a result that overflows."""
    return x.cast(pl.Int128)


def real(x: pl.Expr) -> pl.Expr:
    return x.cast(pl.Float64)


def written(x: float) -> str:
    """As `print` writes a Float64."""
    return format(Decimal(repr(x)).normalize(), "f") if x == 0 or 1e-6 <= abs(x) < 1e21 else repr(x)


def rounded(x: pl.Expr, decimals: int = 0) -> pl.Expr:
    if decimals < 0:
        return rounded(by_numpy(np.divide)(x, x * 0 + 10**-decimals)) * 10**-decimals
    return pl.when(x.abs() < 2**52).then(x.round(decimals, mode="half_away_from_zero")).otherwise(x)


def rounded_whole(x: pl.Expr, decimals: int) -> pl.Expr:
    unit = 10 ** max(-decimals, 0)
    return (wide(x).abs() + unit // 2) // unit * unit * x.sign()


def text_slice(x: pl.Expr, start: int, end: int) -> pl.Expr:
    length = x.str.len_chars().cast(pl.Int64)
    first, last = ((length + at if at < 0 else pl.lit(at)).clip(0, length) for at in (start, end))
    return x.str.slice(first, (last - first).clip(0))


def upper(x: pl.Expr) -> pl.Expr:
    """As in the language, one character never becomes two."""
    stand_ins = {"ß": "\x01", "\ufb00": "\x02"}
    return x.str.replace_many(stand_ins).str.to_uppercase().str.replace_many([*stand_ins.values()], [*stand_ins])


def if_any(x: pl.Expr, total: pl.Expr) -> pl.Expr:
    return pl.when(x.count() > 0).then(total)


def members(random: Random, cells: pl.Series) -> tuple[Any, ...]:
    present = cells.drop_nulls().head(50).to_list() + [value(random, letter(cells))] * 5
    return (random.choices(present, k=random.choice([0, 1, 3, 20])),)


def bounds(kind: str) -> Callable[[Random, pl.Series], tuple[Any, ...]]:
    return lambda random, _: tuple(sorted(value(random, kind) for _ in range(2)))


def format_of(formats: list[str]) -> Callable[[Random, pl.Series], tuple[Any, ...]]:
    """Finds the format that reads all of the cells."""

    def find(_: Random, cells: pl.Series) -> tuple[Any, ...]:
        for form in formats:
            if cells.str.to_datetime(form, strict=False).dt.strftime(form).equals(cells):
                return (form,)
        raise Unsuited

    return find


def cast(signatures: str, meaning: Callable[[pl.Expr], pl.Expr] | None = None, **more: Any) -> Operation:
    to = signatures[-1]
    meaning = meaning or (lambda x: x.cast(TYPES[to], strict=False))
    return method("cast", signatures, meaning, f'"{TYPE_NAMES[to]}"', **more)


def to_date(x: pl.Expr, form: str) -> pl.Expr:
    return x.str.to_date(form)


def to_time(x: pl.Expr, form: str) -> pl.Expr:
    return x.str.to_datetime(form, time_unit="us")


def microseconds(x: pl.Expr) -> pl.Expr:
    return x.cast(TYPES["T"]).cast(pl.Int64)


REALS = "FF>F IF>F FI>F"
ORDERED = each("xx>B", "IFSDT") + " IF>B FI>B DT>B TD>B"
MERGED = each("xx>x") + " IF>F FI>F DT>T TD>T"
NUMBERS = "I>F F>F"
COUNTABLE = "I>F F>F B>F"
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
PARTS = one_of("", "a", "b", "ab", "é", "本", " ", "1", ".")
LAST_DIGITS = 1e-14
SUMMED = 1e-11  # of the largest operand, since terms may cancel

OF_CELLS = [
    *(o for name, f in ARITHMETIC.items() for o in infix(name, "II>I IB>I", lambda a, b, f=f: f(wide(a), wide(b)))),
    *(o for name, f in ARITHMETIC.items() for o in infix(name, REALS + " BF>F", lambda a, b, f=f: f(real(a), real(b)))),
    *(o for name, f in ORDERS.items() for o in infix(name, ORDERED, f)),
    *infix("+", "SS>S", operator.add),
    *infix("/", REALS + " II>F", by_numpy(np.divide)),
    *infix("%", REALS + " II>I", by_numpy(np.fmod)),
    *infix("==", ORDERED + " BB>B", operator.eq),
    *infix("!=", ORDERED + " BB>B", operator.ne),
    *infix("&&", "BB>B", operator.and_),
    *infix("||", "BB>B", operator.or_),
    Operation("date as text", "D>B T>B", '({0} >= "1970-01-01")', lambda x: microseconds(x) >= 0),
    Operation("!", "B>B", "(!{0})", operator.invert),
    Operation("negation", "I>I", "(-{0})", lambda x: 0 - wide(x)),
    Operation("negation", "F>F", "(-{0})", operator.neg),
    Operation(
        "when",
        " ".join("B" + signature for signature in MERGED.split()),
        "data.when({0}, {1:bare}, {2:bare})",
        lambda condition, a, b: pl.when(condition).then(a).otherwise(b),
    ),
    Operation("large product", "I>I", "({0} * {1})", lambda x, n: wide(x) * n, settings=one_of(2**61, -(2**62))),
    Operation(
        "overflow in a branch not taken",
        "I>I",
        f"data.when({{0}} > -2 && {{0}} < 2, {{0}} * {2**62}, 7)",
        lambda x: pl.when(x.is_between(-1, 1)).then(x * 2**62).otherwise(7),
    ),
    Operation("missing value", each("Bx>x"), "data.when({0}, {1}, 0.0 / 0)", lambda c, x: pl.when(c).then(x)),
    method("is_missing", each("x>B"), pl.Expr.is_null),
    method("fill", MERGED, pl.Expr.fill_null, "{1:bare}"),
    method(
        "is_in",
        each("x>B"),
        lambda x, among: pl.when(x.is_not_null()).then(pl.any_horizontal(False, *(x == one for one in among))),
        "{1}",
        settings=members,
    ),
    *map(cast, ["I>I B>I", "I>F B>F", "I>S B>S S>S D>S", "T>D", "D>T"]),
    cast("I>B F>B", lambda x: x != 0),
    Operation("cast", "B>B", '{0}.cast("String").cast("Bool")', lambda x: x),
    cast("F>I", refusal="row"),
    cast("S>I", lambda x: x.str.strip_chars().cast(pl.Int64, strict=False), refusal="row"),
    cast("S>F", lambda x: x.str.strip_chars().cast(pl.Float64, strict=False), refusal="row"),
    cast("F>S", lambda x: x.map_elements(written, pl.String)),
    cast("T>S", lambda x: x.dt.strftime("%Y-%m-%d %H:%M:%S%.6f").str.replace(r"\.?0{0,6}$", "")),
    method("abs", "I>I", lambda x: wide(x).abs()),
    method("abs", "F>F", pl.Expr.abs),
    method("log", NUMBERS, lambda x: real(x).log(), tolerance=LAST_DIGITS),
    method("exp", NUMBERS, lambda x: real(x).exp(), tolerance=LAST_DIGITS),
    method("sqrt", NUMBERS, lambda x: real(x).sqrt()),
    method("floor", "I>I F>F", pl.Expr.floor),
    method("pow", NUMBERS, lambda x, p: real(x) ** p, "{1}", settings=one_of(2, 3, -1, 0, 0.5), tolerance=LAST_DIGITS),
    method("round", "F>F", rounded),
    method("round", "F>F", rounded, "{1}", settings=one_of(0, 1, 2, 5, -1), tolerance=LAST_DIGITS),
    method("round", "I>I", rounded_whole, "{1}", settings=one_of(0, 2, -1, -3)),
    method("clip", "I>I F>F", pl.Expr.clip, "{1}, {2}", settings=bounds("I")),
    method("clip", "F>F", pl.Expr.clip, "{1}, {2}", settings=bounds("F")),
    method("len", "S>I", lambda x: x.str.len_chars()),
    method("lower", "S>S", lambda x: x.str.to_lowercase()),
    method("upper", "S>S", upper),
    method("trim", "S>S", lambda x: x.str.strip_chars()),
    method("contains", "S>B", lambda x, part: x.str.contains(part, literal=True), "{1}", settings=PARTS),
    method("starts_with", "S>B", lambda x, part: x.str.starts_with(part), "{1}", settings=PARTS),
    method(
        "replace",
        "S>S",
        lambda x, old, new: x.str.replace_all(old, new, literal=True),
        "{1}, {2}",
        settings=lambda random, _: (random.choice(WORDS[1:]), random.choice(WORDS)),
    ),
    method("slice", "S>S", text_slice, "{1}, {2}", settings=lambda random, _: tuple(random.choices(range(-4, 7), k=2))),
    method("to_date", "S>D", to_date, settings=format_of(DATE_FORMATS[:1])),
    method("to_date", "S>D", to_date, "{1}", settings=format_of(DATE_FORMATS)),
    method("to_time", "S>T", to_time, settings=format_of(TIME_FORMATS[:2])),
    method("to_time", "S>T", to_time, "{1}", settings=format_of(TIME_FORMATS)),
    Operation("to_date", "D>D", '{0}.cast("String").to_date()', lambda x: x),
    Operation("to_time", "T>T", '{0}.cast("String").to_time()', lambda x: x),
    *(
        method(part, "D>I T>I", lambda x, part=part: getattr(x.cast(TYPES["T"]).dt, part)())
        for part in ("year", "month", "day", "weekday")
    ),
    method("hour", "T>I", lambda x: x.dt.hour()),
    method("minute", "T>I", lambda x: x.dt.minute()),
    method("days_since", "DD>I", lambda a, b: (a - b).dt.total_days(), "{1:bare}"),
    method(
        "days_since",
        "TT>F DT>F TD>F",
        lambda a, b: (microseconds(a) - microseconds(b)) / 86_400e6,
        "{1:bare}",
        tolerance=LAST_DIGITS,
    ),
]

AGGREGATES = [
    method("sum", "I>I B>I", lambda x: if_any(x, wide(x).sum())),
    method("sum", "F>F", lambda x: if_any(x, x.sum()), tolerance=SUMMED),
    method("mean", COUNTABLE, lambda x: real(x).mean(), tolerance=SUMMED),
    method("min", each("x>x"), pl.Expr.min),
    method("max", each("x>x"), pl.Expr.max),
    method("std", COUNTABLE, lambda x: real(x).std(), tolerance=SUMMED),
    method("median", COUNTABLE, lambda x: real(x).median(), tolerance=LAST_DIGITS),
    method(
        "quantile",
        COUNTABLE,
        lambda x, q: real(x).quantile(q, "linear"),
        "{1}",
        settings=one_of(0, 0.1, 0.25, 0.5, 0.99, 1),
        tolerance=SUMMED,
    ),
    method("first", each("x>x"), lambda x: x.drop_nulls().first()),
    method("last", each("x>x"), lambda x: x.drop_nulls().last()),
    method("count", each("x>I"), pl.Expr.count),
    method("distinct", each("x>I"), lambda x: x.drop_nulls().n_unique()),
    Operation("data.count", ">I", "data.count()", pl.len),
]

WINDOWS = [
    method("shift", each("x>x"), pl.Expr.shift, "{1}", settings=one_of(1, 1, 2, 0, -1, -3, 10_000)),
    method("cumsum", "I>I B>I", lambda x: wide(x).cum_sum()),
    method("cumsum", "F>F", pl.Expr.cum_sum, tolerance=SUMMED),
    method("rank", each("x>I"), lambda x: x.rank("min")),
]
