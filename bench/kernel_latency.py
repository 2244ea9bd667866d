"""Measure kernels through jupyter_client, and print one JSON line for each measurement.

    python bench/kernel_latency.py aner python3

Every kernel is timed from launch to its first reply and over a trivial cell, and its idle memory is read.
An Aner kernel is also timed from an interrupt request to the interrupted cell's reply.
"""

import argparse
import contextlib
import json
import statistics
import time
from collections.abc import Iterator
from typing import cast

import psutil
import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel
from jupyter_client.manager import KernelManager
from jupyter_client.provisioning.local_provisioner import LocalProvisioner

PATIENCE = 60
WARM_UP_CELLS = 20
TIMED_CELLS = 500

SETUP = """
import aner.dataset
import aner.ml
import aner.nn
import aner.time
let big = nn.random(4096, 4096, seed: 1, scale: 1)
let network = nn.sequential(seed: 1).dense(inputs: 64, outputs: 512).relu().dense(inputs: 512, outputs: 10)
"""
ENDLESS = {
    "loop": "while true {}",
    "product": "while true { nn.matmul(big, big) }",
    "fit": "ml.classifier(network).fit(dataset.digits(), epochs: 1000000, rate: 0.001)",
    "sleep": "time.sleep(3600)",
    "input": 'input("never answered")',
}


class BareManager(KernelManager):
    """Can launch without start_kernel, which ends with a fixed sleep of 10 ms: longer than a quick kernel takes."""

    def launch(self) -> float:
        """Gives the time at which the kernelspec was found, the ports were written down and the launch began."""
        command, options = self.pre_start_kernel()
        launched = time.perf_counter()
        self._launch_kernel(command, **options)
        self.post_start_kernel(**options)
        return launched


@contextlib.contextmanager
def running(name: str, bare: bool = False) -> Iterator[tuple[KernelManager, BlockingKernelClient, float]]:
    """Starts a kernel, and gives the seconds to its first reply: from start_kernel, or if bare from the launch."""
    manager = BareManager(kernel_name=name)
    began = time.perf_counter()
    if bare:
        began = manager.launch()
    else:
        manager.start_kernel()
    client = manager.client()
    # By default libzmq waits 100 to 200 ms before it tries a port again, which would hide a quick start.
    client.context.setsockopt(zmq.RECONNECT_IVL, 1)
    try:
        client.start_channels(hb=False)
        client.kernel_info()
        client.get_shell_msg(timeout=PATIENCE)
        startup = time.perf_counter() - began
        client.wait_for_ready(PATIENCE)
        yield manager, client, startup
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def round_trip(client: BlockingKernelClient, code: str) -> float:
    """Seconds until both the reply and the idle status have arrived."""
    began = time.perf_counter()
    request = client.execute(code)
    wait_for_idle(client, request)
    reply = client.get_shell_msg(timeout=PATIENCE)["content"]
    elapsed = time.perf_counter() - began
    if reply["status"] != "ok":
        raise RuntimeError(f"{code!r} failed: {reply.get('evalue')}")
    return elapsed


def wait_for_idle(client: BlockingKernelClient, request: str) -> None:
    while True:
        message = client.get_iopub_msg(timeout=PATIENCE)
        if message["parent_header"].get("msg_id") == request and message["content"].get("execution_state") == "idle":
            return


def interrupt_latency(client: BlockingKernelClient, code: str, after: float) -> float:
    request = client.execute(code)
    time.sleep(after)
    began = time.perf_counter()
    client.control_channel.send(client.session.msg("interrupt_request", {}))
    reply = client.get_shell_msg(timeout=PATIENCE)["content"]
    elapsed = time.perf_counter() - began
    wait_for_idle(client, request)
    if reply.get("ename") != "Interrupted":
        raise RuntimeError(f"{code!r} was not interrupted: {reply}")
    return elapsed


def resident_mib(manager: KernelManager) -> float:
    process = psutil.Process(cast(LocalProvisioner, manager.provisioner).pid)
    return float(sum(each.memory_info().rss for each in [process, *process.children(recursive=True)])) / 2**20


def report(kernel: str, measure: str, unit: str, samples: list[float]) -> None:
    figures = {"median": statistics.median(samples), "min": min(samples), "max": max(samples)}
    line = {"kernel": kernel, "measure": measure, "unit": unit, "samples": len(samples)}
    print(json.dumps(line | {name: round(value, 3) for name, value in figures.items()}), flush=True)


def measure_start(name: str, repetitions: int) -> None:
    starts, memory = [], []
    for _ in range(repetitions):
        with running(name, bare=True) as (manager, client, startup):
            round_trip(client, "1 + 1")
            starts.append(1000 * startup)
            memory.append(resident_mib(manager))
    report(name, "start", "ms", starts)
    report(name, "idle_memory", "MiB", memory)


def measure_round_trips(name: str, earlier_cells: int) -> None:
    with running(name) as (_, client, _):
        for measure, untimed in (("round_trip", WARM_UP_CELLS), (f"round_trip_after_{earlier_cells}", earlier_cells)):
            for number in range(untimed):
                round_trip(client, f"{number} + 1")
            report(name, measure, "ms", [1000 * round_trip(client, "1 + 1") for _ in range(TIMED_CELLS)])


def measure_interrupts(name: str, repetitions: int) -> None:
    with running(name) as (_, client, _):
        round_trip(client, SETUP)
        for work, code in ENDLESS.items():
            # Each interrupt falls at another point of the work.
            samples = [1000 * interrupt_latency(client, code, after=0.1 + 0.037 * i) for i in range(repetitions)]
            report(name, f"interrupt_{work}", "ms", samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernels", nargs="*", default=["aner"], help="kernelspec names (default: aner)")
    parser.add_argument("--repetitions", type=int, default=10, help="starts and interrupts to time (default: 10)")
    parser.add_argument("--earlier-cells", type=int, default=10_000, help="cells to run before timing cells again")
    args = parser.parse_args()
    if args.repetitions < 1:
        parser.error(f"--repetitions must be at least 1, not {args.repetitions}")
    try:
        languages = {name: KernelSpecManager().get_kernel_spec(name).language for name in args.kernels}
    except NoSuchKernel as error:
        parser.error(str(error))
    for name, language in languages.items():
        measure_start(name, args.repetitions)
        measure_round_trips(name, args.earlier_cells)
        if language == "aner":
            measure_interrupts(name, args.repetitions)


if __name__ == "__main__":
    main()
