"""What a notebook keeps when a GPU fails."""

import pytest

DEVICES = ["cuda", "mps"]


def on(device, precision="Float32"):
    return f'import aner.nn\nnn.configure(device: "{device}", precision: "{precision}", policy: "preserve")\n'


@pytest.mark.parametrize("device", DEVICES)
def test_failed_cells_hold_no_device_memory(start_kernel, gpus, device):
    kernel = start_kernel(env=gpus)
    kernel.ok(on(device) + "let w = nn.parameter(nn.ones(8, 8).place())")
    live = f'print(nn.memory().live("{device}"))'
    before = kernel.ok(live).text
    assert before == "256\n"
    for _ in range(50):
        assert kernel.run("nn.matmul(nn.tanh(w) + w, nn.ones(3, 3).place())").error
        assert "not finite" in kernel.run("nn.sum(nn.log(nn.square(w) - 1.0)).item()").traceback
    assert kernel.ok(live).text == before


@pytest.mark.parametrize("device", DEVICES)
def test_running_out_of_memory_fails_one_cell(start_kernel, gpus, device):
    kernel = start_kernel(env={**gpus, "STANDIN_MEMORY": str(40 << 20)})
    kernel.ok(on(device) + "let kept = [[3.0]].place()")
    assert "out of device memory" in kernel.run("nn.zeros(4000, 4000).place()").traceback
    assert kernel.ok("print((kept * kept).item())\nprint(nn.zeros(2000, 2000).place().rows())").text == "9\n2000\n"


@pytest.mark.parametrize(("code", "name"), [(700, "ILLEGAL_ADDRESS"), (702, "LAUNCH_TIMEOUT")])
def test_a_lost_context_is_named_and_the_cpu_goes_on(start_kernel, gpus, code, name):
    kernel = start_kernel(env={**gpus, "STANDIN_FAIL": f"cuLaunchKernel:{code}:100"})
    kernel.ok(on("cuda") + "let host = [[3.0]]\nvar x = host.place()")
    for source in ("for i in 0..200 { x = x + 1.0 }", "x.item()", "host.place()", 'nn.require_device("cuda")'):
        message = kernel.run(source).traceback
        assert "the device was lost" in message and name in message and "restart" in message, source

    assert kernel.ok("print((host * host).item())").text == "9\n"
    assert "the device was lost" in kernel.ok("nn.devices()").result
    kernel.ok("%who")
    kernel.ok("nn.release_memory()")
    cell = kernel.ok(on("auto") + "print(host.place().device())")
    assert cell.text == "mps\n"
    assert name in cell.report["warnings"][0]["reason"]


@pytest.mark.parametrize(("device", "precision"), [("cuda", "Float32"), ("cuda", "Float64"), ("mps", "Float32")])
def test_a_gpu_names_the_operation_that_the_cpu_stops_at(start_kernel, gpus, device, precision):
    diverge = """var w = nn.parameter([[1.0]].place())
for step in 0..130 {
    let loss = nn.square(w)
    w = nn.sgd(w, nn.grad(loss, w), rate: 10.0)
}"""
    kernel = start_kernel(env=gpus)
    for each in ("cpu", device):
        kernel.ok(on(each, precision))
        message = kernel.run(diverge).traceback
        assert "square gave a value that is not finite" in message
        assert "let loss = nn.square(w)" in message
    assert kernel.ok("print(([[2.0]].place() * 3.0).item())").text == "6\n"


@pytest.mark.parametrize("device", DEVICES)
def test_an_interrupt_stops_a_loop_of_products(start_kernel, gpus, device):
    kernel = start_kernel(env=gpus)
    kernel.ok(on(device) + "let x = nn.ones(20, 20).place()")
    request = kernel.begin('print("begun")\nwhile true { nn.matmul(x, x) }')
    kernel.manager.interrupt_kernel()
    assert "Interrupted" in kernel.finish(request).traceback
    assert kernel.ok("print(nn.matmul(x, x).get(19, 19))").text == "20\n"
