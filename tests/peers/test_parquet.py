"""Parquet files of pandas, Polars, DuckDB and pyarrow read right, and ours read right in all of them."""

import datetime as dt
import math
import uuid
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

WRITERS = {
    "pandas": lambda table, path: table.to_pandas(types_mapper=pd.ArrowDtype).to_parquet(path),
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path),
    "duckdb": lambda table, path: duckdb.from_arrow(table).write_parquet(str(path)),
}


@pytest.fixture
def aner(tmp_path, run_program):
    def run(source, *flags):
        (tmp_path / "main.aner").write_text("import aner.data\n" + source)
        return run_program("aner", "main.aner", *flags)

    return run


@pytest.fixture
def read(tmp_path, aner):
    """read() gives in.parquet as Aner has it, in an Arrow table, and the report. A plan must give the same."""

    def run(arguments='"in.parquet"'):
        finished = aner(
            f'data.read_parquet({arguments}).save_parquet("eager.parquet", overwrite: true)\n'
            f'data.collect(data.scan_parquet({arguments})).save_parquet("lazy.parquet", overwrite: true)'
        )
        assert finished.returncode == 0, finished.stderr
        table = pq.read_table(tmp_path / "eager.parquet", page_checksum_verification=True)
        assert table.equals(pq.read_table(tmp_path / "lazy.parquet"))
        eager, lazy = (
            [line.replace(place, "") for line in finished.stderr.splitlines() if place in line]
            for place in (" main.aner:2:", " main.aner:3:")
        )
        assert eager == lazy
        return table, "\n".join(eager)

    return run


@pytest.fixture
def refusal(aner):
    def run(arguments='"in.parquet"', *flags):
        finished = aner(f"data.read_parquet({arguments})", *flags)
        assert finished.returncode == 1, finished.stderr
        return finished.stderr

    return run


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.parquet"


@pytest.fixture(scope="module")
def mixed():
    """A table of Aner's own types, with no missing cells, a few, runs of them, and nothing else."""
    rows, random = 20_011, np.random.default_rng(1)
    values = {
        "few": pa.array(random.integers(-3, 3, rows)),
        "wide": pa.array(random.integers(-(2**63), 2**63 - 1, rows)),
        "rising": pa.array(np.arange(rows) // 700),
        "real": pa.array(random.normal(size=rows)),
        "word": pa.array(random.choice(["", "fern", "東京", "a,b\n"], rows), pa.string()),
        "text": pa.array([f"é{n}" * (n % 7) for n in random.integers(0, 10**6, rows)]),
        "flag": pa.array(random.random(rows) < 0.3),
        "day": pa.array(random.integers(-40_000, 40_000, rows).astype("int32"), pa.date32()),
        "time": pa.array(random.integers(-(10**15), 10**15, rows), pa.timestamp("us")),
    }
    masks = {"": np.zeros(rows, bool), "_some": random.random(rows) < 0.2, "_runs": np.arange(rows) // 3000 % 2 == 0}
    masks["_none"] = np.ones(rows, bool)
    return pa.table(
        {
            name + suffix: column.take(pa.array(np.arange(rows), mask=mask))
            for name, column in values.items()
            for suffix, mask in masks.items()
        }
    )


@pytest.mark.parametrize("rows", [0, 1, 20_011])
@pytest.mark.parametrize("writer", WRITERS)
def test_default_files_read_right(writer, rows, mixed, path, read):
    WRITERS[writer](mixed.slice(0, rows), path)
    table, report = read()
    assert table.equals(mixed.slice(0, rows))
    assert report == ""


def encodings(**by_prefix):
    return {
        name + suffix: encoding for name, encoding in by_prefix.items() for suffix in ("", "_some", "_runs", "_none")
    }


DELTAS = encodings(
    few="DELTA_BINARY_PACKED",
    wide="DELTA_BINARY_PACKED",
    day="DELTA_BINARY_PACKED",
    real="BYTE_STREAM_SPLIT",
    time="BYTE_STREAM_SPLIT",
    word="DELTA_LENGTH_BYTE_ARRAY",
    text="DELTA_BYTE_ARRAY",
    flag="RLE",
)


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "none", "row_group_size": 3001},
        {"compression": "gzip", "data_page_version": "2.0"},
        {"compression": "brotli", "compression_level": 5, "use_dictionary": False},
        {"compression": "lz4", "data_page_size": 999, "write_batch_size": 77, "dictionary_pagesize_limit": 5000},
        {"compression": "zstd", "data_page_version": "2.0", "write_page_checksum": True, "write_page_index": True},
        {"use_dictionary": False, "column_encoding": DELTAS, "data_page_version": "2.0"},
        {"version": "1.0", "store_schema": False},
    ],
    ids=["plain", "gzip", "brotli", "lz4", "zstd", "deltas", "old"],
)
def test_codecs_pages_and_encodings(options, mixed, path, read):
    pq.write_table(mixed, path, **options)
    assert read()[0].equals(mixed)


def test_newer_encodings_of_duckdb_and_required_columns(mixed, path, read):
    duckdb.sql(f"copy mixed to '{path}' (parquet_version v2)")
    assert read()[0].equals(mixed)
    full = mixed.select([name for name in mixed.column_names if "_" not in name])
    pq.write_table(full.cast(pa.schema([field.with_nullable(False) for field in full.schema])), path)
    assert read()[0].equals(full)


@pytest.mark.parametrize("rows", [0, 20_011])
def test_ours_read_right_in_all_three(rows, mixed, path, read, tmp_path):
    mixed, ours = mixed.slice(0, rows), tmp_path / "eager.parquet"
    pq.write_table(mixed, path)
    read()
    pd.testing.assert_frame_equal(pd.read_parquet(ours), pd.read_parquet(path))
    assert pl.read_parquet(ours).equals(pl.from_arrow(mixed))
    assert duckdb.read_parquet(str(ours)).to_arrow_table().equals(mixed)
    # Both trust the statistics to pass over rows.
    for condition in ["wide_some > 9e18", "real < -3.5", "day_runs > date '2079-01-01'", "word_some is null", "flag"]:
        query = f"select count(*) from '{{}}' where {condition}"
        expected = duckdb.sql(query.format(path)).fetchall()[0][0]
        assert duckdb.sql(query.format(ours)).fetchall()[0][0] == expected
        assert pl.scan_parquet(ours).filter(pl.sql_expr(condition)).collect().height == expected


def test_cells_are_those_of_the_file(path, aner):
    """The other tests see a table through save_parquet, which could undo a fault of the reader."""
    columns = {"n": [-7, None], "x": [None, 2.5], "s": ["é", None], "b": [True, False]}
    pq.write_table(pa.table(columns | {"d": [dt.date(1969, 7, 20), None]}), path)
    assert aner('data.read_parquet("in.parquet").save_csv("out.csv")').returncode == 0
    assert path.with_name("out.csv").read_text("utf-8") == "n,x,s,b,d\n-7,,é,true,1969-07-20\n,2.5,,false,\n"


@pytest.mark.parametrize("writer", WRITERS)
def test_integers_of_every_width(writer, path, read):
    ends = {
        name: [int(np.iinfo(name).min), None, min(int(np.iinfo(name).max), 2**63 - 1)]
        for name in [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    }
    WRITERS[writer](pa.table({name: pa.array(values, name) for name, values in ends.items()}), path)
    table, report = read()
    assert (table.to_pydict(), report) == (ends, "")


@pytest.mark.parametrize("dictionary", [True, False])
def test_floats_widen_exactly_and_what_is_not_finite_is_missing(dictionary, path, read):
    halves = np.arange(2**16, dtype="uint16").view("float16")
    with np.errstate(invalid="ignore"):
        columns = {"half": halves, "single": halves.astype("float32") / 3, "double": halves.astype("float64") / 3}
    absent = np.arange(2**16) % 5 == 1
    pq.write_table(pa.table({n: pa.array(x, mask=absent) for n, x in columns.items()}), path, use_dictionary=dictionary)
    table, report = read()
    for name, values in columns.items():
        expected = [
            x if math.isfinite(x) and not gone else None for x, gone in zip(values.tolist(), absent, strict=True)
        ]
        assert table[name].to_pylist() == expected
    assert 'note [not_a_number] in.parquet: in "half", "single", "double", NaN is read as missing' in report
    assert 'warning [not_a_number] in.parquet: in "half", "single", "double", infinities' in report


@pytest.mark.parametrize("writer", [*WRITERS, "spark"])
def test_decimals(writer, path, read):
    columns = {
        (5, 2): ["-999.99", "0.07", None],
        (18, 4): ["-12345678901.2345", "0.0001", None],
        (38, 18): ["-1234567.890123", "0.1", "99999999999999000000"],
        (38, 0): ["-9223372036854775808", "9223372036854775807", None],
        (38, 10): ["-1234567890123456789012345678.0123456789", "0", None],
    }
    arrays = {
        f"{p}_{s}": pa.array([v and Decimal(v) for v in vs], pa.decimal128(p, s)) for (p, s), vs in columns.items()
    }
    if writer == "spark":
        pq.write_table(pa.table(arrays), path, store_decimal_as_integer=True)
    else:
        WRITERS[writer](pa.table(arrays), path)
    table, report = read()
    for (precision, scale), values in columns.items():
        assert table[f"{precision}_{scale}"].to_pylist() == [v and (float(v) if scale else int(v)) for v in values]
    assert 'in "5_2", "18_4", "38_18", "38_10", decimals are read as Float64' in report
    assert 'warning [converted] in.parquet: in "38_10", values with more digits' in report


MOMENTS = [dt.datetime(1969, 12, 31, 23, 59, 59), None, dt.datetime(2024, 2, 29, 12, 30, 1)]


@pytest.mark.parametrize("writer", WRITERS)
def test_times_of_every_unit_and_zone(writer, path, read):
    columns = {unit: pa.array(MOMENTS, pa.timestamp(unit)) for unit in ("s", "ms", "us", "ns")}
    columns["zoned"] = columns["us"].cast(pa.timestamp("us", "Asia/Tokyo"))
    WRITERS[writer](pa.table(columns), path)
    table, report = read()
    assert table.to_pydict() == dict.fromkeys(columns, MOMENTS)
    assert report == 'note [zone_to_utc] in.parquet: in "zoned", times with a zone are read as UTC.'


@pytest.mark.parametrize("int96", [False, True])
def test_nanoseconds_are_dropped_with_a_warning(int96, path, read):
    times = pa.array([-1, 1999, None, 1_700_000_000_123_456_000], pa.timestamp("ns"))
    pq.write_table(pa.table({"t": times}), path, use_deprecated_int96_timestamps=int96)
    table, report = read()
    assert table["t"].cast("int64").to_pylist() == [-1, 1, None, 1_700_000_000_123_456]
    assert 'warning [converted] in.parquet: in "t", times lose their nanoseconds' in report
    assert ("zone_to_utc" in report) == int96


@pytest.mark.parametrize("writer", WRITERS)
def test_durations_clocks_binary_and_untyped_columns(writer, path, read):
    spans = [dt.timedelta(days=2, seconds=3), None]
    columns = {unit: pa.array(spans, pa.duration(unit)) for unit in ("s", "ms", "us", "ns")}
    columns |= {"clock": [dt.time(1, 2, 3, 450), dt.time(23, 0)], "bytes": ["é".encode(), None], "none": pa.nulls(2)}
    WRITERS[writer](pa.table(columns), path)
    table, report = read()
    assert table.to_pydict() == {key: [172803.0, None] for key in ("s", "ms", "us", "ns")} | {
        "clock": ["01:02:03.00045", "23:00:00"],
        "bytes": ["é", None],
        "none": [None, None],
    }
    assert 'in "s", "ms", "us", "ns", durations are read as Float64 seconds' in report
    assert 'in "clock", times of day are read as text' in report
    assert 'in "bytes", binary values are read as UTF-8 text' in report


def test_types_of_duckdb(path, read):
    key = str(uuid.UUID(int=2**127 + 12345))
    duckdb.sql(f"""copy (select '{key}'::uuid u, 'b'::enum('a', 'b') e, '[1]'::json j, 'infinity'::date d,
        '-infinity'::timestamp t, 'infinity'::timestamp_ns n) to '{path}'""")
    table, report = read()
    assert table.to_pylist() == [{"u": key, "e": "b", "j": "[1]", "d": None, "t": None, "n": None}]
    assert report.startswith('warning [converted] in.parquet: in "d", "t", "n", dates outside the years 0 to 9999')


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("[1, 2]", 'the column "odd" is nested'),
        ("{'a': 1, 'b': {'c': [2]}}", 'the column "odd" is nested'),
        ("map {'a': 1}", 'the column "odd" is nested'),
        ("9223372036854775808::ubigint", 'in row 1, the column "odd" has a whole number that an Int64 cannot hold'),
        ("9223372036854775808::decimal(38, 0)", "has a whole number that an Int64 cannot hold"),
        (r"'\xFF'::blob", 'in row 1, the column "odd" has bytes that are not UTF-8'),
        ("interval 1 month", "has an interval of months"),
    ],
)
def test_what_no_cell_holds_is_an_error_and_can_be_left_out(value, message, path, read, refusal):
    duckdb.sql(f"copy (from (values (1, null, 'x'), (2, {value}, 'y')) t(a, odd, \"Last One\")) to '{path}'")
    error = refusal()
    assert message in error
    assert "columns:" in error
    table, _ = read('"in.parquet", columns: List("last_one", "a")')
    assert list(table.to_pydict().items()) == [("Last One", ["x", "y"]), ("a", [1, 2])]


def test_indexes_and_categories_of_pandas(path, read):
    plain = {"n": [5, 6, 7], "kind": ["b", None, "a"], "size": [10, 20, 10]}
    frame = pd.DataFrame(plain).astype({"kind": "category", "size": "category"})
    for index, added in [
        (frame.index, {}),
        (pd.Index([4, 0, 9]), {"index": [4, 0, 9]}),
        (pd.Index(["x", "y", "z"], name="id"), {"id": ["x", "y", "z"]}),
        (pd.RangeIndex(2020, 2015, -2, name="year"), {"year": [2020, 2018, 2016]}),
        (pd.RangeIndex(7, 10), {"index": [7, 8, 9]}),
    ]:
        frame.set_axis(index).to_parquet(path)
        assert read()[0].to_pydict() == plain | added


def test_a_folder_as_spark_leaves_it(path, read, refusal):
    path.mkdir()
    assert "has no Parquet files" in refusal()
    for i in range(12):
        part = pa.table({"n": [i], "t": MOMENTS[:1], "note": ["x" if i == 3 else None]})
        pq.write_table(part.slice(0, int(i != 5)), path / f"part-{i}.snappy.parquet", flavor="spark")
        (path / f".part-{i}.snappy.parquet.crc").write_bytes(b"crc")
    (path / "_SUCCESS").touch()
    numbers = [i for i in range(12) if i != 5]
    expected = {"n": numbers, "t": MOMENTS[:1] * 11, "note": ["x" if i == 3 else None for i in numbers]}
    assert read()[0].to_pydict() == expected

    pq.write_table(pa.table({"extra": [1.5], "n": [12]}), path / "part-12.parquet")
    table, report = read('"in.parquet", columns: List("n", "extra")')
    assert table.to_pydict() == {"n": [*numbers, 12], "extra": [None] * 11 + [1.5]}
    assert 'warning [file_guess] in.parquet: in "extra", cells are missing where a file lacks' in report

    pq.write_table(pa.table({"n": ["13"]}), path / "part-13.parquet")
    assert 'the column "n" is Int64 in' in refusal()
    (path / "_delta_log").mkdir()
    assert "Delta Lake" in refusal()


@pytest.mark.parametrize("writer", WRITERS)
def test_partition_folders_become_columns(writer, path, read):
    columns = {
        "n": [0, 1, 2, 3],
        "year": [-1, 2, 10, None],
        "city": ["São Paulo/SP", "a=b+c", None, "50%"],
        "zip": ["02134", "10001", "10001", "10001"],
        "day": [dt.date(1960, 1, 31)] * 4,
        "flag": [True, False, True, True],
    }
    table, keys = pa.table(columns), list(columns)[1:]
    if writer == "pandas":
        table.to_pandas(types_mapper=pd.ArrowDtype).to_parquet(path, partition_cols=keys)
    elif writer == "polars":
        pl.from_arrow(table).write_parquet(path, partition_by=keys)
    else:
        duckdb.from_arrow(table).write_parquet(str(path), partition_by=keys)
    assert read()[0].to_pydict() == columns


def test_a_page_that_swells_past_the_limit_is_refused(path, refusal):
    pq.write_table(pa.table({"s": ["a" * 2**26]}), path, compression="zstd", use_dictionary=False)
    assert path.stat().st_size < 2**14
    assert "out of memory" in refusal('"in.parquet"', "--max-memory", "32MiB")


def test_one_row_group_of_ten_times_the_limit_is_filtered_and_grouped(path, aner, refusal):
    rows, random = 2_400_000, np.random.default_rng(2)
    numbers, keys = random.random(rows), random.integers(0, 100, rows)
    names = pa.array(np.frombuffer(random.bytes(rows * 32).hex().encode(), "S64")).cast(pa.string())
    table = pa.table({"x": numbers, "key": keys, "name": names})
    pq.write_table(table, path, row_group_size=rows, compression="none")
    assert path.stat().st_size > 10 * 2**24
    assert pq.read_metadata(path).num_row_groups == 1
    assert "scan_parquet" in refusal('"in.parquet"', "--max-memory", "16MiB")
    finished = aner(
        """let all = data.scan_parquet("in.parquet")
        data.collect(all.filter(data.col("x") < 0.005)).save_parquet("kept.parquet")
        let groups = all.filter(data.col("x") > 0.5).group("key")
        let summary = groups.summarize({"rows": data.count(), "name": data.col("name").max()})
        data.collect(summary).save_parquet("summary.parquet")""",
        "--max-memory",
        "16MiB",
    )
    assert finished.returncode == 0, finished.stderr
    assert pq.read_table(path.with_name("kept.parquet")).equals(table.filter(numbers < 0.005))
    groups = pl.from_arrow(table.filter(numbers > 0.5)).group_by("key", maintain_order=True)
    assert pl.read_parquet(path.with_name("summary.parquet")).rows() == groups.agg(pl.len(), pl.max("name")).rows()
