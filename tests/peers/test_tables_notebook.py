"""The tables notebook gives what pandas gives for the same two files."""

import shutil

import nbformat
import pandas as pd
from harness import ROOT


def with_pandas(folder):
    stations = pd.read_csv(folder / "stations.csv", sep=";", decimal=",")
    stations["Opened"] = pd.to_datetime(stations["Opened"], format="%d.%m.%Y")
    rides = pd.read_csv(folder / "rides.csv", skiprows=2).drop_duplicates().dropna(subset="Minutes")
    rides["Started"] = pd.to_datetime(rides["Started"], format="%d/%m/%Y %H:%M")
    rides["Station"] = rides["Station"].str.upper()
    rides["Member"] = rides["Member"] == "yes"
    rides = rides.merge(stations, left_on="Station", right_on="Code").drop(columns="Code")
    summary = rides.groupby(["Name", "Km to centre"], as_index=False)
    summary = summary.agg(rides=("Ride", "size"), minutes=("Minutes", "median"), members=("Member", "mean"))
    daily = rides.groupby(rides["Started"].dt.date.rename("day")).size().reset_index(name="count")
    rides["Opened"] = rides["Opened"].dt.date
    return {"rides": rides, "summary": summary.sort_values("rides", ascending=False), "daily": daily}


def test_the_notebook_agrees_with_pandas(tmp_path, run_program):
    expected = with_pandas(shutil.copytree(ROOT / "notebooks/data", tmp_path / "data"))
    cells = nbformat.read(ROOT / "notebooks/tables.ipynb", as_version=4).cells
    lines = [cell.source for cell in cells if cell.cell_type == "code"]
    lines += [f'{name}.save_parquet("{name}.parquet")' for name in expected]
    (tmp_path / "tables.aner").write_text("\n".join(lines), encoding="utf-8")
    done = run_program("aner", "tables.aner")
    assert done.returncode == 0, done.stderr
    for name, table in expected.items():
        found = pd.read_parquet(tmp_path / f"{name}.parquet")
        pd.testing.assert_frame_equal(found, table.reset_index(drop=True), rtol=1e-15, atol=0)
