"""An interrupt lands wherever a cell is, and costs nothing but that cell."""

import signal
import time

import pytest
from harness import PATIENCE

SETUP = """
import aner.dataset
import aner.ml
import aner.nn
import aner.time
let x = 42
let plan = ml.classifier(nn.sequential(seed: 1).dense(inputs: 4, outputs: 3))
"""
ENDLESS = {
    "loop": "while true {}",
    "recursion": "fn f(n: Int64) -> Int64 {\nif n == 0 { return 1 }\nreturn f(n - 1) + f(n - 1) }\nf(60)",
    "product": "while true { nn.matmul(big, big) }",
    "fit": "plan.fit(dataset.iris(), epochs: 10000000, rate: 0.01)",
    "sleep": "time.sleep(3600)",
}


def assert_interrupted(kernel, request):
    assert kernel.finish(request).reply["ename"] == "Interrupted"
    assert kernel.ok("x").result == "42"


@pytest.mark.parametrize("work", ENDLESS)
def test_an_interrupt_lands(kernel, work):
    kernel.ok(SETUP + ("let big = nn.ones(4096, 4096)" if work == "product" else ""))
    request = kernel.begin('print("started")\n' + ENDLESS[work])
    kernel.manager.interrupt_kernel()
    assert_interrupted(kernel, request)


def test_input_works_again_after_an_interrupt(kernel):
    kernel.ok(SETUP)
    request = kernel.client.execute('input("first")')
    kernel.client.get_stdin_msg(timeout=PATIENCE)
    kernel.manager.interrupt_kernel()
    assert_interrupted(kernel, request)

    request = kernel.client.execute('print(input("second"))')
    assert kernel.client.get_stdin_msg(timeout=PATIENCE)["content"]["prompt"] == "second"
    kernel.client.input("again")
    assert kernel.finish(request).text == "again\n"


def test_sigint_interrupts_a_cell_and_is_harmless_while_idle(kernel):
    kernel.ok(SETUP)
    request = kernel.begin('print("started")\nwhile true {}')
    kernel.popen.send_signal(signal.SIGINT)
    assert_interrupted(kernel, request)

    kernel.popen.send_signal(signal.SIGINT)
    time.sleep(0.3)  # nothing acknowledges a signal
    kernel.ok("time.sleep(0.05)")


def test_a_fit_updates_its_progress_while_it_runs(kernel):
    kernel.ok(SETUP)
    request = kernel.client.execute("plan.fit(dataset.iris(), epochs: 10000000, rate: 0.01, progress: true)")
    shown = {}
    while "update_display_data" not in shown:
        message = kernel.next_output(request)
        assert message["msg_type"] != "error", message["content"]["evalue"]
        shown[message["msg_type"]] = message["content"].get("transient")
    assert shown["update_display_data"]["display_id"] == shown["display_data"]["display_id"]
    kernel.manager.interrupt_kernel()
    assert_interrupted(kernel, request)


def test_an_endless_print_loop_is_capped_with_a_notice(start_kernel):
    kernel = start_kernel("--max-output", "64KiB")
    kernel.ok(SETUP)
    request = kernel.client.execute('while true { print("again and again") }')
    text = ""
    while "--max-output" not in text:
        text += kernel.next_output(request)["content"].get("text", "")
    kernel.manager.interrupt_kernel()
    rest = kernel.finish(request)
    assert rest.reply["ename"] == "Interrupted"
    assert len(text + rest.text) < 2 * 64 * 1024
    assert rest.text.endswith("again and again\n")
