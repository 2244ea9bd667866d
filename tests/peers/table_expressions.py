"""Draws well-typed expressions, and works out their cells with Polars.

Two right programs round a sum or a logarithm differently, and a comparison or a sort above it would turn that last
digit into another table. So each Float64 part is checked by itself, and the parts above it go on from Aner's digits.
Everything else must be equal.
"""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl
from random_tables import TYPES, letter, literal, names_of, value, would_round
from table_chain import Chain
from table_operations import AGGREGATES, OF_CELLS, WINDOWS, Operation, Unsuited

SPANNING = {operation.name for operation in AGGREGATES + WINDOWS}
LARGEST = 1e100  # of an aggregate's operand: a way to compute it may overflow where another does not


@dataclass(frozen=True)
class Term:
    source: str
    cells: pl.Series
    uses: frozenset[str] = frozenset()
    bare: str | None = None  # the source of a constant, without data.value
    is_aggregate: bool = False

    def __format__(self, spec: str) -> str:
        return self.bare if spec == "bare" and self.bare else self.source


def group_numbers(table: pl.DataFrame, keys: list[str]) -> pl.Series:
    """Gives each row the number of its group's first row."""
    numbered = table.with_row_index("row")
    return numbered.select(pl.col("row").first().over(keys) if keys else pl.col("row") * 0).to_series()


class Rows:
    """Expressions with a cell for each row, as `derive` and `filter` take them.

    The keys are those of the `over`s and the `group` around the expression. Its aggregates span their groups.
    """

    def __init__(self, chain: Chain, keys: list[str]) -> None:
        self.chain, self.random, self.table, self.keys = chain, chain.random, chain.table, keys
        self.length = self.table.height

    def term(self, kind: str, depth: int) -> Term:
        for _ in range(5 if depth > 0 else 0):
            try:
                return self.compound(kind, depth)
            except Unsuited:
                continue
        return self.leaf(kind)

    def leaf(self, kind: str) -> Term:
        if not (names := names_of(self.table, kind)):
            return self.constant(kind)
        name = self.random.choice(names)
        return Term(f"data.col({literal(name)})", self.table[name])

    def constant(self, kind: str) -> Term:
        x = value(self.random, kind)
        cells = pl.repeat(x, self.length, dtype=TYPES[kind], eager=True)
        return Term(f"data.value({literal(x)})", cells, bare=literal(x))

    def compound(self, kind: str, depth: int) -> Term:
        way = self.random.random()
        if way < 0.7:
            return self.of_cells(kind, depth)
        if way < 0.8:
            return self.of_group(kind, depth)
        more = self.chain.some_names(1, 2)
        within = Rows(self.chain, list(dict.fromkeys(self.keys + more)))
        term = within.of_group(kind, depth) if way < 0.93 else within.of_cells(kind, depth)
        if not term.uses & SPANNING:
            raise Unsuited
        return Term(f"{term}.over({self.chain.passed(more)})", term.cells, term.uses | {"over"})

    def of_group(self, kind: str, depth: int) -> Term:
        operation, operands = self.draw(self.random.choice([AGGREGATES, WINDOWS]), kind, depth)
        term = self.apply(operation, operands, kind, group_numbers(self.table, self.keys))
        return self.settled(term, operation, operands, spans=True)

    def of_cells(self, kind: str, depth: int) -> Term:
        operation, operands = self.draw(OF_CELLS, kind, depth)
        return self.settled(self.apply(operation, operands, kind), operation, operands, spans=False)

    def draw(self, operations: list[Operation], kind: str, depth: int) -> tuple[Operation, list[Term]]:
        """Each name is as likely as another, however many forms it has."""
        forms: dict[str, list[tuple[Operation, str]]] = {}
        for operation in operations:
            for signature in operation.signatures.split():
                if signature[-1] == kind:
                    forms.setdefault(operation.name, []).append((operation, signature[:-2]))
        operation, kinds = self.random.choice(self.random.choice(list(forms.values())))
        constant = self.random.randrange(2 * len(kinds)) if len(kinds) > 1 else None
        return operation, [
            self.constant(each) if i == constant else self.term(each, self.random.randrange(depth))
            for i, each in enumerate(kinds)
        ]

    def apply(self, operation: Operation, operands: list[Term], kind: str, groups: pl.Series | None = None) -> Term:
        """The cells may not fit their type yet."""
        settings = operation.settings(self.random, operands[0].cells) if operands else ()
        given = pl.DataFrame({str(i): operand.cells for i, operand in enumerate(operands)})
        if would_round(given):
            raise Unsuited
        meaning = operation.meaning(*map(pl.col, given.columns), *settings).alias("result")
        if groups is None:
            cells = given.with_columns(meaning)["result"]
        elif any(largest(operand) > LARGEST for operand in operands):
            raise Unsuited
        else:
            cells = self.spanned(pl.DataFrame([*given, groups.alias("group")]), meaning)
        source = operation.source.format(*operands, *map(literal, settings))
        uses = frozenset({operation.name}).union(*(operand.uses for operand in operands))
        return Term(
            source,
            cells if cells.dtype == pl.Int128 else cells.cast(TYPES[kind]),
            uses,
            is_aggregate=operation in AGGREGATES,
        )

    def spanned(self, given: pl.DataFrame, meaning: pl.Expr) -> pl.Series:
        return given.with_columns(meaning.over("group"))["result"]

    def settled(self, term: Term, operation: Operation, operands: list[Term], spans: bool) -> Term:
        """Checks an error that is due, and the digits of a Float64."""
        cells = term.cells
        if cells.dtype == pl.Int128:
            cells = cells.cast(pl.Int64, strict=False)
            if cells.null_count() > term.cells.null_count():
                self.chain.refuses(self.showing(term), "overflow")
                raise Unsuited
        if operation.refusal and cells.null_count() > operands[0].cells.null_count():
            self.chain.refuses(self.showing(term), operation.refusal)
            raise Unsuited
        if letter(cells) == "F":
            scale = max(map(largest, operands)) if spans else 0
            finite = cells.set(~cells.is_finite().fill_null(True), None)
            cells = self.chain.digits(self.showing(term), finite, operation.tolerance, scale)
            self.chain.reached.update(term.uses)
        return replace(term, cells=cells)

    def showing(self, term: Term) -> str:
        """The source of a table that has just this term."""
        over = f".over({literal(self.keys)})" if self.keys and term.uses & SPANNING else ""
        return f't.derive("part", {term}{over}).select("part")'


class Groups(Rows):
    """Expressions with a cell for each group, as `summarize` takes them."""

    def __init__(self, chain: Chain, keys: list[str]) -> None:
        super().__init__(chain, keys)
        self.groups = group_numbers(self.table, keys)
        self.length = self.groups.n_unique() if keys else 1
        self.receiver = f"t.group({chain.passed(keys)})" if keys else "t"

    def leaf(self, kind: str) -> Term:
        rows = Rows(self.chain, self.keys)
        while True:
            try:
                operation, operands = rows.draw(AGGREGATES, kind, self.random.choice([1, 1, 3]))
                if operands and operands[0].is_aggregate:  # summarize refuses it
                    continue
                return self.settled(self.apply(operation, operands, kind, self.groups), operation, operands, spans=True)
            except Unsuited:
                continue

    def compound(self, kind: str, depth: int) -> Term:
        return self.of_cells(kind, depth)

    def spanned(self, given: pl.DataFrame, meaning: pl.Expr) -> pl.Series:
        summary = given.group_by("group", maintain_order=True).agg(meaning) if self.keys else given.select(meaning)
        return summary["result"]

    def showing(self, term: Term) -> str:
        return f'{self.receiver}.summarize({{"part": {term}}}).select("part")'


def largest(term: Term) -> Any:
    return term.cells.cast(pl.Float64).abs().max() or 0 if letter(term.cells) in "IFB" else 0
