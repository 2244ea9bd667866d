"""Each verb of a table: a function draws its arguments, and takes a step with the table that Polars gives."""

from collections.abc import Callable
from functools import partial

import polars as pl
import random_tables
from random_tables import ANY, LARGE, letter, literal, names_of, would_round
from table_chain import Chain
from table_expressions import Groups, Rows
from table_operations import Unsuited

MOST_ROWS = 2 * LARGE


def new_name(chain: Chain, start: str = "new") -> str:
    return f"{start}{len(chain.steps)}"


def position(chain: Chain) -> int:
    rows = chain.table.height
    return chain.random.choice([0, 1, rows, rows + 2, *chain.random.choices(range(rows + 1), k=6)])


def select(chain: Chain) -> None:
    names = chain.some_names(1, 8)
    chain.step(f"t.select({chain.passed(names)})", chain.table.select(names))


def drop(chain: Chain) -> None:
    names = chain.some_names(1, 2)
    if len(names) == chain.table.width:
        raise Unsuited
    chain.step(f"t.drop({chain.passed(names)})", chain.table.drop(names))


def rename(chain: Chain) -> None:
    (old,), new = chain.some_names(1, 1), new_name(chain, "名")
    chain.step(f"t.rename({literal(old)}, {literal(new)})", chain.table.rename({old: new}))


def derive(chain: Chain) -> None:
    term = Rows(chain, []).term(chain.random.choice(ANY + "IIIIFFSB"), chain.random.randint(1, 4))
    name = chain.some_names(1, 1)[0] if chain.random.random() < 0.3 else new_name(chain)
    chain.step(f"t.derive({literal(name)}, {term})", chain.table.with_columns(term.cells.alias(name)))
    chain.reached.update(term.uses)


def filter_rows(chain: Chain) -> None:
    term = Rows(chain, []).term("B", chain.random.randint(1, 4))
    if not term.cells.any() and chain.random.random() < 0.8:  # or most chains would soon have no rows
        raise Unsuited
    chain.step(f"t.filter({term})", chain.table.filter(term.cells))
    chain.reached.update(term.uses)


def drop_missing(chain: Chain) -> None:
    names = chain.some_names(0, 3)
    chain.step(f"t.drop_missing({chain.passed(names)})", chain.table.drop_nulls(names or None))


def unique(chain: Chain) -> None:
    names = chain.some_names(0, 3)
    expected = chain.table.unique(names or None, keep="first", maintain_order=True)
    chain.step(f"t.unique({chain.passed(names)})", expected)


def sort(chain: Chain) -> None:
    names = chain.some_names(1, 3)
    descending = chain.random.choice([False, True, [chain.random.random() < 0.5 for _ in names]])
    setting = f", descending: {literal(descending)}" if descending else ""
    expected = chain.table.sort(names, descending=descending, nulls_last=True, maintain_order=True)
    chain.step(f"t.sort({chain.passed(names)}{setting})", expected)


def end(verb: str, chain: Chain) -> None:
    count = chain.random.choice([5, position(chain), position(chain)])
    chain.step(f"t.{verb}({'' if count == 5 else count})", getattr(chain.table, verb)(count))


def slice_rows(chain: Chain) -> None:
    rows = chain.table.height
    ends = sorted([position(chain), position(chain)], reverse=chain.random.random() < 0.1)
    start, stop = (at - rows - 1 if chain.random.random() < 0.3 else at for at in ends)
    kept = range(rows)[start:stop]
    chain.step(f"t.slice({start}, {stop})", chain.table.slice(kept.start, len(kept)))


def sample(chain: Chain) -> None:
    """Polars draws other rows, so these need only be the table's own, and none too often."""
    count = position(chain)
    source = f"t.sample({count}, seed: {chain.random.randrange(100)})"
    if count > chain.table.height:
        chain.refuses(source, "sample")
        raise Unsuited
    with chain.explained(source):
        ours, _ = chain.run(source)
        assert (ours.schema, ours.height) == (chain.table.schema, count), ours
        drawn, there = (
            each.with_columns(nth=pl.int_range(pl.len()).over(each.columns)) for each in (ours, chain.table)
        )
        strangers = drawn.join(there, on=drawn.columns, how="anti", nulls_equal=True)
        assert strangers.is_empty(), strangers
    chain.accept(source, ours)


def summarize(least_keys: int, most_keys: int, chain: Chain) -> None:
    groups = Groups(chain, chain.some_names(least_keys, most_keys))
    terms = {
        new_name(chain, f"summary{i}_"): groups.term(chain.random.choice(ANY + "IIFFF"), chain.random.choice([0, 0, 2]))
        for i in range(chain.random.randint(1, 5))
    }
    keys = chain.table.select(groups.keys).unique(maintain_order=True, keep="first") if groups.keys else []
    expected = pl.DataFrame([*keys, *(term.cells.alias(name) for name, term in terms.items())])
    columns = ", ".join(f"{literal(name)}: {term}" for name, term in terms.items())
    chain.step(f"{groups.receiver}.summarize({{{columns}}})", expected)
    chain.reached.update(name for term in terms.values() for name in term.uses)


def counts(chain: Chain) -> None:
    (name,) = chain.some_names(1, 1)
    if name == "count":
        raise Unsuited
    counted = chain.table.group_by(name, maintain_order=True).agg(count=pl.len().cast(pl.Int64))
    chain.step(f"t.counts({literal(name)})", counted.sort("count", descending=True, maintain_order=True))


def other_table(chain: Chain, on: list[str], right_on: list[str]) -> pl.DataFrame:
    """Has some of the table's keys and some of its own, and often a name that the table has too."""
    random, rows = chain.random, chain.random.choice([0, 1, 4, 4, 12, 12, chain.table.height // 2])
    strangers = pl.DataFrame({name: random_tables.fresh_column(random, letter(chain.table[name]), 2) for name in on})
    known = chain.table.select(on).unique(maintain_order=True)
    keys = pl.concat([known, strangers]).rename(dict(zip(on, right_on, strict=True)))
    drawn = random.choices(range(keys.height), k=rows)
    keys = keys[drawn if random.random() < 0.5 else list(dict.fromkeys(drawn))]
    rest = random_tables.table(random, keys.height, "".join(random.choices(ANY, k=2)))
    return pl.DataFrame([*rest.drop(right_on, strict=False), *keys])


def join(how: str, chain: Chain) -> None:
    left, on = chain.table, chain.some_names(1, 2)
    right_on = [f"key{i}" for i in range(len(on))] if chain.random.random() < 0.3 else on
    right = other_table(chain, on, right_on)
    if any(f"{name}_right" in left.columns for name in right.columns):
        raise Unsuited
    keys = {"left_on": on, "right_on": right_on}
    matches = left.select(on).join(right.group_by(right_on).len("matches"), how="left", **keys)["matches"]
    if matches.sum() > MOST_ROWS:
        raise Unsuited

    if how in ("semi", "anti"):
        expected, told = left.join(right, how=how, maintain_order="left", **keys), {}
    else:
        numbered = left.with_row_index("left row"), right.with_row_index("right row")
        joined = numbered[0].join(numbered[1], how=how.replace("outer", "full"), coalesce=True, **keys)
        expected = joined.sort("left row", "right row", nulls_last=True).drop("left row", "right row")
        told = {
            "join_unmatched": matches.null_count() if how == "inner" else 0,
            "join_multiplied": matches.sum() - matches.count(),
        }
    arguments = [chain.given(right), f"on: {literal(on[0] if len(on) == 1 else on)}"]
    arguments += [f'how: "{how}"'] * (how != "inner")
    arguments += [f"right_on: {literal(right_on[0] if len(on) == 1 else right_on)}"] * (right_on != on)
    chain.step(f"t.join({', '.join(arguments)})", expected, **told)


def pivot(chain: Chain) -> None:
    names = chain.some_names(3, 4)
    if len(names) < 3 or letter(chain.table[names[0]]) not in "ISBD":
        raise Unsuited
    columns, values, *index = names
    headings = chain.table[columns].unique(maintain_order=True).cast(pl.String).to_list()
    if len(headings) > 12 or {None, "", *index} & set(headings):
        raise Unsuited
    arguments = ", ".join(map(literal, [index[0] if len(index) == 1 else index, columns, values]))
    single = chain.table.unique([*index, columns], keep="first", maintain_order=True)
    if single.height < chain.table.height:
        chain.refuses(f"t.pivot({arguments})", "pivot")
    cells = (pl.col(values).filter(pl.col(columns).cast(pl.String) == each).first().alias(each) for each in headings)
    expected = single.group_by(index, maintain_order=True).agg(cells)
    chain.step(f"t.unique({chain.passed([*index, columns])}).pivot({arguments})", expected)


def unpivot(chain: Chain) -> None:
    melted = names_of(chain.table, chain.random.choice([*ANY, "IF", "DT"]))[:3]
    keep = [name for name in chain.table.columns if name not in melted]
    if not melted or {"variable", "value"} & set(keep) or len(melted) * chain.table.height > MOST_ROWS:
        raise Unsuited
    if would_round(chain.table.select(melted)):
        raise Unsuited
    chain.random.shuffle(keep)
    chain.step(f"t.unpivot({literal(keep)})", chain.table.unpivot(melted, index=keep))


def concat(chain: Chain) -> None:
    if 2 * chain.table.height > MOST_ROWS:
        raise Unsuited
    rows, names = chain.random.choice([0, 1, 7]), chain.some_names(99, 99)
    other = pl.DataFrame(
        {name: random_tables.fresh_column(chain.random, letter(chain.table[name]), rows) for name in names}
    )
    tables = {"t": chain.table, chain.given(other): other}
    order = chain.random.sample([*tables, *tables], chain.random.randint(1, 3))
    expected = pl.concat(tables[name].select(tables[order[0]].columns) for name in order)
    chain.step(f"data.concat(List({', '.join(order)}))", expected)


# Each verb, and how often it is drawn.
VERBS: dict[str, tuple[Callable[[Chain], None], int]] = {
    "select": (select, 1),
    "drop": (drop, 1),
    "rename": (rename, 1),
    "derive": (derive, 16),
    "filter": (filter_rows, 6),
    "drop_missing": (drop_missing, 1),
    "unique": (unique, 1),
    "sort": (sort, 3),
    "head": (partial(end, "head"), 1),
    "tail": (partial(end, "tail"), 1),
    "slice of rows": (slice_rows, 1),
    "sample": (sample, 1),
    "group": (partial(summarize, 1, 3), 4),
    "summarize": (partial(summarize, 0, 0), 1),
    "counts": (counts, 1),
    "inner join": (partial(join, "inner"), 3),
    **{f"{how} join": (partial(join, how), 1) for how in ("left", "outer", "semi", "anti")},
    "pivot": (pivot, 4),
    "unpivot": (unpivot, 1),
    "concat": (concat, 1),
}
