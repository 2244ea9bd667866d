"""The kernel's sockets against libzmq, and against clients that stall, babble or vanish."""

import contextlib
import json
import resource
import socket
import struct
import sys

import pytest
import zmq
from harness import PATIENCE, wait_until
from jupyter_client.session import Session

CHANNELS = ["shell", "iopub", "stdin", "control", "hb"]
GREETING = b"\xff" + bytes(8) + b"\x7f\x03\x00" + b"NULL".ljust(52, b"\0")


def ready(socket_type):
    body = b"\x05READY\x0bSocket-Type" + struct.pack(">I", len(socket_type)) + socket_type
    return bytes([4, len(body)]) + body


def address(kernel, channel):
    return kernel.manager.ip, getattr(kernel.manager, f"{channel}_port")


def ask(kernel, channel, kind="kernel_info_request", content=None):
    return kernel.client.session.send(channel, kind, content or {})["header"]["msg_id"]


def receive(kernel, channel):
    # Each socket is its own client, so a message that another has seen is no replay.
    session = Session(key=kernel.manager.session.key)
    return session.deserialize(session.feed_identities(channel.recv_multipart())[1])


@pytest.fixture
def connect():
    """connect(kernel, "shell", zmq.DEALER, identity=b"me") gives a libzmq socket."""
    context, sockets = zmq.Context(), []

    def open_socket(kernel, channel, kind, **options):
        sockets.append(context.socket(kind))
        for name, value in {"rcvtimeo": PATIENCE * 1000, "linger": 0, **options}.items():
            setattr(sockets[-1], name, value)
        sockets[-1].connect("tcp://{}:{}".format(*address(kernel, channel)))
        return sockets[-1]

    yield open_socket
    context.destroy()


def subscribe(connect, kernel, **options):
    subscriber = connect(kernel, "iopub", zmq.SUB, subscribe=b"", **options)
    assert receive(kernel, subscriber)["content"] == {"subscription": ""}
    return subscriber


def test_the_heartbeat_echoes_while_a_cell_runs(kernel, connect):
    kernel.begin('print("busy")\nwhile true {}')
    heartbeat = connect(kernel, "hb", zmq.REQ)
    heartbeat.send(b"ping")
    assert heartbeat.recv() == b"ping"


def test_a_stalled_subscriber_costs_a_healthy_one_nothing_and_can_catch_up(kernel, connect):
    stalled = subscribe(connect, kernel, rcvhwm=1, rcvbuf=4096)
    code = "//" + "x" * 2**20 + "\n7"  # each run publishes its source
    assert [kernel.ok(code).result for _ in range(12)] == ["7"] * 12
    kinds = [receive(kernel, stalled)["msg_type"] for _ in range(12 * 4)]
    assert kinds == ["status", "execute_input", "execute_result", "status"] * 12


def test_a_client_that_stops_reading_replies_blocks_nobody(kernel, connect):
    deaf = connect(kernel, "shell", zmq.DEALER, rcvhwm=1, rcvbuf=4096)
    kernel.ok("//" + "x" * 2**20)
    requests = [ask(kernel, deaf, "history_request", {"hist_access_type": "tail", "n": 1}) for _ in range(16)]
    kernel.next_output(requests[-1])
    assert kernel.ok("1 + 1").result == "2"


def test_only_the_newer_of_two_connections_with_one_identity_gets_its_reply(kernel, connect):
    older = connect(kernel, "shell", zmq.DEALER, identity=b"same")
    first = ask(kernel, older)
    assert receive(kernel, older)["parent_header"]["msg_id"] == first
    newer = connect(kernel, "shell", zmq.DEALER, identity=b"same")
    second = ask(kernel, newer)
    assert receive(kernel, newer)["parent_header"]["msg_id"] == second
    third = ask(kernel, older)
    assert receive(kernel, older)["parent_header"]["msg_id"] == third


def test_a_client_that_sends_zmtp_pings_stays_connected(kernel, connect):
    shell = connect(kernel, "shell", zmq.DEALER, heartbeat_ivl=10, heartbeat_timeout=1000, reconnect_ivl=-1)
    request = ask(kernel, shell, "execute_request", {"code": "import aner.time\ntime.sleep(1.3)"})
    assert receive(kernel, shell)["parent_header"]["msg_id"] == request


def test_junk_cut_and_absent_handshakes_on_every_port_leave_the_kernel_answering(kernel, connect):
    huge = b"\x02" + struct.pack(">Q", 2**62)
    openings = [
        b"",
        b"GET / HTTP/1.1\r\n" * 8,
        GREETING[:11],
        GREETING + ready(b"DEALER")[:-3],
        GREETING + b"\x04\x13\x05READY\x0bSocket-Type\x00",
        GREETING + ready(b"BANANA"),
        GREETING + huge,
        GREETING + ready(b"DEALER") + huge,
        GREETING + ready(b"SUB") + huge,
        GREETING + ready(b"DEALER") + b"\x00\x04junk",
        GREETING + ready(b"SUB") + b"\x00\x00",
    ]
    with contextlib.ExitStack() as held:
        for channel in CHANNELS:
            for opening in openings:
                with socket.create_connection(address(kernel, channel)) as cut:
                    cut.sendall(opening)
                held.enter_context(socket.create_connection(address(kernel, channel))).sendall(opening)
        subscribe(connect, kernel)
        for channel in ("shell", "control"):
            newcomer = connect(kernel, channel, zmq.DEALER)
            ask(kernel, newcomer)
            assert receive(kernel, newcomer)["msg_type"] == "kernel_info_reply"
        assert kernel.ok("1 + 1").result == "2"


def test_hundreds_of_connections_come_and_go_without_leaking_descriptors(kernel, connect):
    kernel.ok("1")
    lasting = len(CHANNELS) + 4 + 1  # the listeners, the client's sockets and the manager's
    wait_until(lambda: len(kernel.process.net_connections()) == lasting, "the lasting connections")
    before = kernel.process.num_fds()
    for _ in range(100):
        with subscribe(connect, kernel), connect(kernel, "shell", zmq.DEALER, identity=b"reused") as shell:
            ask(kernel, shell)
            receive(kernel, shell)
        socket.create_connection(address(kernel, "hb")).close()
    wait_until(lambda: kernel.process.num_fds() <= before, "the descriptors to be closed")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can change another process's limits")
def test_the_kernel_accepts_again_after_running_out_of_descriptors(kernel, connect):
    kernel.ok("1")
    limit = kernel.process.num_fds() + 5
    kernel.process.rlimit(resource.RLIMIT_NOFILE, (limit, limit))
    with contextlib.ExitStack() as held:
        for _ in range(20):
            held.enter_context(socket.create_connection(address(kernel, "hb")))
        wait_until(lambda: kernel.process.num_fds() >= limit, "the descriptors to run out")
        assert kernel.ok("1 + 1").result == "2"
    subscribe(connect, kernel)


def test_the_last_messages_arrive_before_the_kernel_exits(start_kernel):
    for _ in range(5):
        kernel = start_kernel()
        request = kernel.client.shutdown()
        assert kernel.popen.wait(PATIENCE) == 0
        assert kernel.client.get_control_msg(timeout=PATIENCE)["content"] == {"status": "ok", "restart": False}
        published = [kernel.next_output(request)["content"].get("execution_state") for _ in range(3)]
        assert published == ["busy", None, "idle"]


def test_wrongly_signed_and_replayed_requests_do_not_run(kernel, connect):
    kernel.ok("var runs = 0")
    shell = connect(kernel, "shell", zmq.DEALER)
    session = kernel.client.session
    genuine = session.serialize(session.msg("execute_request", {"code": "runs += 1"}))
    shell.send_multipart(genuine)
    shell.send_multipart(genuine)
    for key in (b"", b"another key"):
        Session(key=key).send(shell, "execute_request", {"code": "runs += 1"})
    ask(kernel, shell)
    assert [receive(kernel, shell)["msg_type"] for _ in range(2)] == ["execute_reply", "kernel_info_reply"]
    assert kernel.ok("runs").result == "1"


@pytest.mark.parametrize("signing", [{"key": b""}, {"signature_scheme": "hmac-sha512"}], ids=str)
def test_other_ways_of_signing(start_kernel, signing):
    assert start_kernel(session=Session(**signing)).ok("1 + 1").result == "2"


def test_ipc_works_again_over_the_files_of_a_killed_kernel(start_kernel, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    kernel = start_kernel(transport="ipc", ip="ipc")
    kernel.popen.kill()
    kernel.popen.wait()
    assert len(list(tmp_path.glob("ipc-*"))) == len(CHANNELS)
    ports = {f"{channel}_port": address(kernel, channel)[1] for channel in CHANNELS}
    assert start_kernel(transport="ipc", ip="ipc", **ports).ok("1 + 1").result == "2"


def test_a_connection_file_that_asks_for_encryption_is_refused(run_program, tmp_path):
    keys = {"curve_publickey": "public", "curve_secretkey": "secret"}
    (tmp_path / "curve.json").write_text(json.dumps(keys))
    refused = run_program("aner-kernel", "serve", "curve.json")
    assert refused.returncode == 1
    assert "CurveZMQ" in refused.stderr
