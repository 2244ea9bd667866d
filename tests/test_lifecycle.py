"""How the kernel starts, restarts and ends."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from harness import PATIENCE, accepts, wait_until
from jupyter_client.blocking import BlockingKernelClient
from jupyter_client.connect import write_connection_file
from jupyter_client.kernelspec import KernelSpecManager

BUSY = 'print("busy")\nwhile true {}'

LAUNCHER = """
import sys
from jupyter_client import KernelManager
manager = KernelManager(kernel_name="aner")
manager.start_kernel(independent=sys.argv[1] == "independent")
client = manager.client()
client.start_channels()
client.wait_for_ready()
print(manager.provisioner.pid, flush=True)
sys.stdin.read()
"""


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("busy", [False, True], ids=["idle", "busy"])
@pytest.mark.parametrize("how", ["shutdown", "sigterm"])
def test_the_process_ends_cleanly(kernel, how, busy):
    if busy:
        kernel.begin(BUSY)
    if how == "shutdown":
        kernel.client.shutdown()
    else:
        kernel.popen.terminate()
    assert kernel.popen.wait(PATIENCE) == 0


def test_a_kernel_ends_with_its_parent_unless_it_stands_alone():
    kernels = {}
    try:
        for kind in ("independent", "child"):
            command = [sys.executable, "-c", LAUNCHER, kind]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
                kernels[kind] = psutil.Process(int(parent.stdout.readline()))
                parent.kill()
        wait_until(lambda: is_gone(kernels["child"]), "the kernel to follow its parent")
        assert not is_gone(kernels["independent"])
    finally:
        for process in kernels.values():
            if not is_gone(process):
                process.kill()


def test_a_restart_while_busy_gives_a_fresh_kernel_on_the_same_ports(kernel):
    kernel.ok("let x = 1")
    kernel.begin(BUSY)
    ports, old = kernel.manager.ports, kernel.popen
    kernel.manager.restart_kernel()
    assert (old.returncode, kernel.manager.ports) == (0, ports)
    reply = kernel.client.execute("x", reply=True, timeout=PATIENCE)["content"]
    assert (reply["execution_count"], reply["ename"]) == (1, "NameError")


def test_the_kernel_starts_when_its_device_is_absent(start_kernel):
    absent = "cuda" if sys.platform == "darwin" else "mps"
    kernel = start_kernel("--device", absent)
    assert kernel.ok("1 + 1").result == "2"
    assert absent in kernel.run("import aner.nn\nnn.zeros(1, 1).place()").error["evalue"]


def test_jupyter_run_runs_a_file(tmp_path):
    """It passes the file's name to the kernel as well."""
    (tmp_path / "answer.aner").write_text("print(6 * 7)")
    command = [sys.executable, "-m", "jupyter_client.runapp", "--kernel", "aner", "answer.aner"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True, timeout=PATIENCE) == "42\n"


def test_the_way_vs_code_starts_and_ends_a_kernel(tmp_path):
    """It spawns the kernelspec's argv with no JPY_PARENT_PID, probes with bare connections and sends SIGTERM."""
    path, info = write_connection_file(str(tmp_path / "kernel v3.json"), ip="127.0.0.1", key=b"vscode")
    argv = [path if item == "{connection_file}" else item for item in KernelSpecManager().get_kernel_spec("aner").argv]
    env = {name: value for name, value in os.environ.items() if name != "JPY_PARENT_PID"}
    client = BlockingKernelClient(connection_file=path)
    client.load_connection_file()
    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            wait_until(lambda: accepts(info["shell_port"]) and accepts(info["iopub_port"]), "the ports")
            client.start_channels()
            client.wait_for_ready(PATIENCE)
            code = 'let face = "😀😀"\nfac'
            units = len(code.encode("utf-16-le")) // 2
            completed = client.complete(code, units, reply=True, timeout=PATIENCE)["content"]
            assert (completed["matches"], completed["cursor_end"]) == (["face"], units)
            failed = client.execute('assert(false, "shown" + " here")', reply=True, timeout=PATIENCE)["content"]
            assert "shown here" in "\n".join(failed["traceback"])
            process.send_signal(signal.SIGTERM)
            assert process.communicate(timeout=PATIENCE) == (b"", b"")
            assert process.returncode == 0
        finally:
            client.stop_channels()
            process.kill()


def test_an_idle_kernel_uses_no_cpu(kernel):
    kernel.ok("import aner.nn\nnn.matmul(nn.ones(256, 256), nn.ones(256, 256));")
    time.sleep(0.3)
    before = sum(kernel.process.cpu_times()[:2])
    time.sleep(1.5)
    # The clock counts in ticks of 10 ms, and one may fall on a wake-up.
    assert sum(kernel.process.cpu_times()[:2]) - before < 0.015
