"""No cell ends the kernel or makes it grow without bound."""

import pytest

MIB = 2**20

# Each cell, and a part of its error. Where that is None, a result is as good as an error.
EXCESSES = {
    "endless recursion": ("fn f(n: Int64) -> Int64 { return f(n + 1) + 1 }\nf(0)", "call depth"),
    "doubling String": ('var s = "ab"\nwhile true { s = s + s }', "--max-memory"),
    "growing List": (
        "let items = List(1)\nwhile true { for i in 0..items.len() { items.append(i) } }",
        "--max-memory",
    ),
    "hoarded tensors": ("let all = List()\nwhile true { all.append(nn.ones(1000, 1000)) }", "--max-memory"),
    "huge tensor": ("nn.zeros(100000, 100000)", "limit"),
    "List that holds itself": ("let me = List(1)\nme.append(me)\nprint(me)\nString(me)\nme", None),
    "nested parentheses": ("(" * 100_000 + "1" + ")" * 100_000, "1000 levels"),
    "million terms": ("+".join(["1"] * 1_000_000), None),
    "huge source": ("// " + "x" * 17 * MIB, "16 MiB"),
}


@pytest.mark.parametrize("excess", EXCESSES)
def test_an_excess_is_a_clear_error_and_the_bindings_survive(start_kernel, excess):
    code, explanation = EXCESSES[excess]
    kernel = start_kernel("--max-memory", "128MiB")
    kernel.ok("import aner.nn\nlet kept = [[1, 2], [3, 4]]")
    cell = kernel.run(code)
    if explanation or cell.error:
        assert cell.error["ename"] != "InternalError"
        assert (explanation or "") in cell.error["evalue"]
        assert len(cell.traceback) < 10_000
    else:
        assert cell.result
    assert kernel.ok("nn.sum(kept).item()").result == "10"
    assert kernel.peak_memory < 512 * MIB


def test_the_step_limit_names_its_flag(start_kernel):
    assert "--max-steps" in start_kernel("--max-steps", "1000").run("while true {}").error["evalue"]


def run_many(kernel, sources):
    """Runs cells a hundred at a time, and returns the least memory held after a batch near the end."""
    held = []
    for start in range(0, len(sources), 100):
        requests = [kernel.client.execute(source) for source in sources[start : start + 100]]
        assert [kernel.finish(request).reply["status"] for request in requests] == ["ok"] * len(requests)
        held.append(kernel.process.memory_info().rss)
    return min(held[-5:])


@pytest.mark.slow
def test_ten_thousand_cells_leave_memory_flat(kernel):
    # Each cell is 4 kB, so keeping their sources or their code would add 40 MB.
    sources = [f"fn f() -> Int64 {{ return {n} }}\nlet x = f()\nx // {'.' * 4000}" for n in range(12_000)]
    settled = run_many(kernel, sources[:2000])
    assert run_many(kernel, sources[2000:]) - settled < 12 * MIB


@pytest.mark.slow
def test_a_thousand_reruns_that_bind_a_large_tensor_leave_memory_flat(kernel):
    code = "import aner.nn\nlet big = nn.ones(1000, 1000)"
    settled = run_many(kernel, [code] * 100)
    assert run_many(kernel, [code] * 1000) - settled < 24 * MIB
