"""Replays what Microsoft's Jupyter extension sends and does, as read from its source. tests/vscode has the editor."""

import uuid

import pytest

FIT = """import aner.dataset
import aner.ml
import aner.nn
print("before")
ml.classifier(nn.sequential(seed: 1).dense(4, 3)).fit(dataset.iris(), epochs: 10_000_000, rate: 0.01, progress: true)"""


def execute(kernel, code):
    content = {"code": code, "silent": False, "stop_on_error": False, "allow_stdin": True, "store_history": True}
    metadata = {"cellId": "vscode-notebook-cell:/work/a.ipynb#W0sZmlsZQ%3D%3D"}
    message = kernel.client.session.msg("execute_request", content, metadata=metadata)
    message["header"]["msg_id"] = str(uuid.uuid4())  # its own first id is that of the manager's first too
    kernel.client.shell_channel.send(message)
    return message["header"]["msg_id"]


def test_progress_ends_on_its_last_frame_though_every_update_is_dropped(kernel):
    request = execute(kernel, FIT)
    while kernel.next_output(request)["msg_type"] != "display_data":
        pass
    kernel.manager.interrupt_kernel()
    cell = kernel.finish(request)
    kept = cell.outputs[cell.kinds.index("clear_output") + 1 :]
    assert kept[0]["text"] == "before\n"
    assert "stopped after epoch" in kept[1]["data"]["text/plain"]
    assert [output["ename"] for output in kept if output["output_type"] == "error"] == ["Interrupted"]
    assert "update_display_data" not in [output["output_type"] for output in kept]


@pytest.mark.parametrize(("has_run", "rest"), [(False, ""), (True, ""), (True, "\nprint(face)")])
def test_completion_after_an_emoji_counts_utf16_units(kernel, has_run, rest):
    if has_run:
        kernel.finish(execute(kernel, "1"))
    typed = 'import aner.nn\nlet face = "😀😀"\nnn.sigm'
    cursor = len(typed.encode("utf-16-le")) // 2
    reply = kernel.complete(typed + rest, cursor)
    (item,) = reply["metadata"]["_jupyter_types_experimental"]
    assert (item["text"], item["start"], item["end"]) == ("sigmoid", cursor - len("sigm"), cursor)
    assert (reply["cursor_start"], reply["cursor_end"]) == (item["start"], item["end"])


def test_another_client_of_the_same_kernel_still_counts_code_points(kernel):
    kernel.finish(execute(kernel, "let face = 1"))
    kernel.client.session.session = "another"
    assert kernel.complete('"😀😀"\nfac\n\n\n', 8)["cursor_end"] == 8


def test_a_long_error_is_wrapped_for_vs_code_alone(kernel):
    advice = "words of advice " * 12 + "end"
    code = f'assert(false, "{advice}")'
    wrapped, whole = kernel.finish(execute(kernel, code)), kernel.run(code)
    assert wrapped.traceback.split()[3:] == whole.traceback.split()[3:]  # after the cell's number
    assert max(len(line) for line in wrapped.traceback.splitlines() if not line.startswith(" ")) <= 80
    assert advice in whole.traceback.splitlines()[-1]
    assert advice in wrapped.error["evalue"]
