"""Runs code-server, which is VS Code with a browser for its window, on loopback and with nothing to call outside."""

import contextlib
import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import PATIENCE, ROOT, wait_until

SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "security.workspace.trust.startupPrompt": "never",
    "telemetry.telemetryLevel": "off",
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


@dataclass
class CodeServer:
    url: str
    password: str


@contextlib.contextmanager
def serve(home: Path) -> Iterator[CodeServer]:
    """Serves with dist/aner.vsix and the stand-in for Jupyter's extension installed. Its log is home/server.log."""
    assert shutil.which("code-server"), "code-server is not on the PATH; run make test-vscode"
    (home / "data/User").mkdir(parents=True)
    (home / "data/User/settings.json").write_text(json.dumps(SETTINGS))
    shutil.copytree(Path(__file__).with_name("jupyter"), home / "stand-in/extension")
    stand_in = Path(shutil.make_archive(str(home / "stand-in"), "zip", home / "stand-in")).rename(home / "jupyter.vsix")

    password = secrets.token_hex(16)
    env = {
        **os.environ,
        "ANER_TEST_PYTHON": sys.executable,
        "EXTENSIONS_GALLERY": "{}",
        "HOME": str(home),
        "PASSWORD": password,
        "XDG_CONFIG_HOME": str(home),
        "XDG_DATA_HOME": str(home),
    }
    # conda-forge's launcher splits its arguments at spaces, so these are relative to home.
    shutil.copy(ROOT / "dist/aner.vsix", home)
    command = ["code-server", "--user-data-dir=data", "--extensions-dir=extensions", "--disable-telemetry"]
    install = [*command, "--install-extension=aner.vsix", f"--install-extension={stand_in.name}"]
    subprocess.run(install, cwd=home, env=env, check=True, timeout=PATIENCE)

    command += ["--bind-addr=127.0.0.1:0", "--disable-update-check", "--disable-proxy"]
    log = home / "server.log"
    with (
        log.open("w") as out,
        subprocess.Popen(command, cwd=home, env=env, stdout=out, stderr=out, start_new_session=True) as process,
    ):
        try:
            address = re.compile(r"listening on (http://127\.0\.0\.1:\d+/)")
            wait_until(lambda: address.search(log.read_text()) or process.poll() is not None, "code-server")
            found = address.search(log.read_text())
            assert found, log.read_text()
            yield CodeServer(found[1], password)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
