"""The debugger on a GPU, which by itself tells of a failure only when a value is next read."""

import pytest
from debugging import Notebook

LOSS = """import aner.nn
fn loss(w: Tensor) -> Tensor {
    var y = w - 2
    y = nn.log(y)
    let z = y * 2
    return nn.sum(z)
}
let (good, bad) = ([[3, 5]].place(), [[1, 5]].place())
let fast = nn.compile(loss)
fast(good).item() + fast(good).item()"""


@pytest.mark.parametrize("device", ["cuda", "mps"])
@pytest.mark.parametrize("call", ["loss(bad)", "fast(bad)", "nn.trainer(loss, bad).step(rate: 0.1)"])
def test_a_value_that_is_not_finite_stops_at_its_own_line(start_kernel, gpus, device, call):
    kernel = start_kernel("--device", device, "--precision", "Float32", env=gpus)
    kernel.ok(LOSS)
    notebook = Notebook(kernel)
    notebook.ok("initialize")
    notebook.ok("setExceptionBreakpoints", filters=["error"])
    request = kernel.client.execute(f"let result = {call}\nprint(1)")

    assert "log gave a value that is not finite" in notebook.event("stopped")["text"]
    assert (notebook.top()["name"], notebook.top()["line"]) == ("loss", 4)
    y = notebook.ok("evaluate", expression="y", frameId=notebook.top()["id"])
    details = notebook.ok("variables", variablesReference=y["variablesReference"])["variables"]
    assert {("device", device), ("range", "-1 to 3")} <= {(v["name"], v["value"]) for v in details}
    assert notebook.evaluate("nn.sum(y * y).item()") == "10"
    notebook.ok("continue", threadId=1)
    cell = kernel.finish(request)
    assert cell.text == "" and "not finite" in cell.traceback
    kernel.ok("fast(good).item()")
