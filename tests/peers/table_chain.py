"""A chain of verbs, which a kernel runs one by one, and other kernels then run whole."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
from harness import Cell, Kernel
from random_tables import TYPE_NAMES, letter, literal

MISSING_TOKEN = "<missing>"
JOIN_CODES = "join_unmatched", "join_multiplied"


def assert_same(ours: pl.DataFrame, theirs: pl.DataFrame, to_the_bit: bool = False) -> None:
    assert ours.schema == theirs.schema, f"the columns are {ours.schema}, not {theirs.schema}"
    assert ours.height == theirs.height, f"there are {ours.height} rows, not {theirs.height}"
    for a, b in zip(ours, theirs, strict=True):
        same = a.eq_missing(b)
        if to_the_bit and letter(a) == "F":
            same &= pl.Series(np.signbit(a.to_numpy()) == np.signbit(b.to_numpy()))
        assert_all(same, a, b)


def assert_all(same: pl.Series, ours: pl.Series, theirs: pl.Series) -> None:
    if wrong := (~same).arg_true().to_list():
        row = wrong[0]
        raise AssertionError(f"{ours.name!r} has {ours[row]!r} in row {row}, not {theirs[row]!r}; {len(wrong)} differ")


def join_counts(cell: Cell) -> Counter[str]:
    counts: Counter[str] = Counter()
    for warning in cell.report["warnings"] if cell.report else []:
        if warning["code"] in JOIN_CODES:
            counts[warning["code"]] += warning["values"]
    return counts


class Chain:
    """In the kernel `t` is the table so far, and here `table` is."""

    def __init__(self, seed: int, kernel: Kernel, folder: Path, reached: Counter[str]) -> None:
        self.seed, self.random, self.kernel, self.folder, self.reached = seed, Random(seed), kernel, folder, reached
        self.inputs: dict[str, pl.DataFrame] = {}
        self.steps: list[str] = []
        self.table = pl.DataFrame()
        self.counts: Counter[str] = Counter()  # of all the joins' reports

    def begin(self, table: pl.DataFrame) -> None:
        self.kernel.ok(f"var t = {self.given(table)}")
        self.table = table

    def some_names(self, least: int, most: int) -> list[str]:
        return self.random.sample(self.table.columns, min(self.random.randint(least, most), self.table.width))

    def passed(self, names: list[str]) -> str:
        """Names are passed one by one, or as a List."""
        return literal(names) if names and self.random.random() < 0.3 else ", ".join(map(literal, names))

    def given(self, table: pl.DataFrame) -> str:
        """Gives the name of a variable that holds the table."""
        name = f"in{len(self.inputs)}"
        self.inputs[name] = table
        rows = max(1, table.height // self.random.choice([1, 3, 7]))
        table.write_parquet(self.folder / f"{name}.parquet", row_group_size=rows)
        table.write_csv(self.folder / f"{name}.csv", null_value=MISSING_TOKEN)
        self.kernel.ok(f"let {name} = {self.opening(name, 'read_parquet')}")
        return name

    def opening(self, name: str, reader: str) -> str:
        if reader != "scan_csv":
            return f'data.{reader}("{name}.parquet")'
        schema = "data.schema()"
        for cells in self.inputs[name]:
            schema = f'data.column({schema}, {literal(cells.name)}, "{TYPE_NAMES[letter(cells)]}", true)'
        return f'data.scan_csv("{name}.csv", {schema}, missing_token: "{MISSING_TOKEN}")'

    def program(self, reader: str, *steps: str) -> str:
        opened = [f"let {name} = {self.opening(name, reader)}" for name in self.inputs]
        return "\n".join([*opened, "var t = in0", *(f"t = {step}" for step in (*self.steps, *steps))])

    @contextmanager
    def explained(self, *steps: str, reader: str = "read_parquet") -> Iterator[None]:
        try:
            yield
        except AssertionError as failure:
            program = self.program(reader, *steps)
            raise AssertionError(
                f"seed {self.seed}: {failure}\nin {self.folder}:\nimport aner.data\n{program}"
            ) from None

    def saved(self, kernel: Kernel, source: str) -> tuple[pl.DataFrame, Cell]:
        """Runs source that ends with a table, in a block so that the kernel keeps none of its variables."""
        cell = kernel.run(f'if true {{\n{source}.save_parquet("out.parquet")\n}}')
        assert not cell.error, cell.error["evalue"]
        path = self.folder / "out.parquet"
        table = pl.read_parquet(path.read_bytes())
        path.unlink()
        return table, cell

    def refuses(self, source: str, reason: str) -> None:
        with self.explained(source):
            error = self.kernel.run(source).error
            assert error, f"there is no error about {reason!r}"
            assert error["ename"] != "InternalError" and reason in error["evalue"], error["evalue"]
        self.reached[f"refusal: {reason}"] += 1

    def digits(self, source: str, expected: pl.Series, tolerance: float, scale: float) -> pl.Series:
        """Gives Aner's cells for a table of one Float64 column, if they are near enough."""
        with self.explained(source):
            ours = self.saved(self.kernel, source)[0].to_series()
            assert (ours.dtype, len(ours)) == (pl.Float64, len(expected)), f"there are {len(ours)} of {ours.dtype}"
            near = (ours - expected).abs() <= tolerance * (expected.abs() + scale + 1e-300)
            assert_all(ours.eq_missing(expected) | near.fill_null(False), ours, expected)
        return ours

    def run(self, source: str) -> tuple[pl.DataFrame, Cell]:
        return self.saved(self.kernel, f"t = {source}\nt")

    def step(self, source: str, expected: pl.DataFrame, **counts: int) -> None:
        """Runs a verb. The counts are those that its report must have."""
        with self.explained(source):
            ours, cell = self.run(source)
            assert_same(ours, expected)
            assert join_counts(cell) == Counter(counts), f"the report has {join_counts(cell)}, not {counts}"
        self.reached.update(join_counts(cell).keys())
        self.counts.update(counts)
        self.accept(source, ours)

    def accept(self, source: str, table: pl.DataFrame) -> None:
        self.steps.append(source)
        self.table = table

    def repeat(self, kernel: Kernel, reader: str) -> None:
        result = "t" if reader == "read_parquet" else "data.collect(t)"
        with self.explained(reader=reader):
            ours, cell = self.saved(kernel, f"{self.program(reader)}\n{result}")
            assert_same(ours, self.table, to_the_bit=True)
            # A plan stops at the last row that it needs, and runs a step once for each use of it.
            if not any(
                verb in step for step in self.steps for verb in ("t.head", "t.tail(0)", "t.slice", "concat", "pivot")
            ):
                assert join_counts(cell) == self.counts, f"the report has {join_counts(cell)}, not {self.counts}"
