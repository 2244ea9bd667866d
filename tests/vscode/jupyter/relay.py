"""Connects the stand-in to a kernel: requests come as JSON lines on stdin, and iopub's messages go to stdout."""

import json
import sys
import threading

from jupyter_client.manager import start_new_kernel

manager, client = start_new_kernel(kernel_name="aner")


def forward() -> None:
    while True:
        message = client.get_iopub_msg()
        if message["parent_header"].get("msg_type") == "execute_request":
            print(json.dumps({key: message[key] for key in ("msg_type", "content")}), flush=True)


threading.Thread(target=forward, daemon=True).start()
for request in map(json.loads, sys.stdin):
    if "interrupt" in request:
        manager.interrupt_kernel()
    else:
        content, metadata = {"code": request["code"], "stop_on_error": False}, {"cellId": request["cellId"]}
        client.shell_channel.send(client.session.msg("execute_request", content, metadata=metadata))
manager.shutdown_kernel(now=True)
