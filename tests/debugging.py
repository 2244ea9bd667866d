"""Clients of the debugger's two doors."""

import json
import queue
import subprocess
import threading

from harness import PATIENCE, program


class Debugger:
    """The requests that both doors share. A door supplies ask and event."""

    def ok(self, command, **arguments):
        response = self.ask(command, arguments)
        assert response["success"], response
        return response["body"]

    def break_at(self, path, line, **more):
        self.ok("setBreakpoints", source={"path": str(path)}, breakpoints=[{"line": line, **more}])

    def top(self):
        return self.ok("stackTrace", threadId=1)["stackFrames"][0]

    def evaluate(self, expression):
        return self.ok("evaluate", expression=expression, frameId=self.top()["id"])["result"]


class Notebook(Debugger):
    def __init__(self, kernel):
        self.kernel, self.client = kernel, kernel.client

    def send(self, kind, content):
        message = self.client.session.msg(kind, content)
        self.client.control_channel.send(message)
        return message["header"]["msg_id"]

    def reply(self, request):
        while (message := self.client.get_control_msg(timeout=PATIENCE))["parent_header"]["msg_id"] != request:
            pass
        return message["content"]

    def post(self, command, arguments):
        return self.send("debug_request", {"type": "request", "seq": 1, "command": command, "arguments": arguments})

    def ask(self, command, arguments):
        return self.reply(self.post(command, arguments))

    def event(self, name):
        while (content := self.client.get_iopub_msg(timeout=PATIENCE)["content"]).get("event") != name:
            pass
        return content.get("body")

    def stop_in(self, code, line):
        self.ok("initialize")
        self.ok("attach")
        self.break_at(self.ok("dumpCell", code=code)["sourcePath"], line)
        request = self.client.execute(code)
        assert self.event("stopped")["reason"] == "breakpoint"
        return request


class Adapter(Debugger):
    def __init__(self, folder):
        self.process = subprocess.Popen(
            [program("aner"), "dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder
        )
        self.responses, self.events, self.output = queue.Queue(), queue.Queue(), ""
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def read(self):
        while header := self.process.stdout.readline():
            message = json.loads(self.process.stdout.read(2 + int(header.removeprefix(b"Content-Length: "))))
            (self.events if message["type"] == "event" else self.responses).put(message)

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def post(self, command, arguments):
        body = json.dumps({"type": "request", "seq": 1, "command": command, "arguments": arguments}).encode()
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    def ask(self, command, arguments):
        self.post(command, arguments)
        return self.responses.get(timeout=PATIENCE)

    def event(self, name):
        while True:
            message = self.events.get(timeout=PATIENCE)
            if message["event"] == "output":
                self.output += message["body"]["output"]
            if message["event"] == name:
                return message.get("body")
