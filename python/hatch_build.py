"""Builds the Go programs and the kernelspec into the wheel. ANER_TARGET, such as darwin/arm64, cross-compiles."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.config import BuilderConfig
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Go 1.26 needs macOS 12. On Linux the programs need only glibc's loader, to open a GPU driver.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
}
BUILD_FLAGS = ["-trimpath", "-ldflags=-s"]


class GoBuildHook(BuildHookInterface[BuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        target = os.environ.get("ANER_TARGET")
        if target and target not in PLATFORM_TAGS:
            sys.exit(f"ANER_TARGET is {target}; use one of {', '.join(PLATFORM_TAGS)}")
        if not shutil.which("go"):
            sys.exit("Building aner-kernel needs Go 1.26 or later on the PATH: https://go.dev/dl/. A wheel needs none.")
        self.staging = Path(tempfile.mkdtemp(prefix="aner-wheel-"))

        self.go("build", *BUILD_FLAGS, "-o", f"{self.staging / 'bin'}/", "./cmd/...", target=target)
        build_data["shared_scripts"] = {str(program): program.name for program in (self.staging / "bin").iterdir()}
        build_data["shared_data"] = {str(self.write_kernelspec()): "share/jupyter/kernels/aner"}
        build_data["extra_metadata"] = {str(self.write_notices(target)): "NOTICES"}
        platform = PLATFORM_TAGS[target] if target else sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(tag=f"py3-none-{platform}", pure_python=False)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.staging)

    def go(self, command: str, *args: str, target: str | None = None) -> str:
        system, _, architecture = (target or "").partition("/")
        env = {**os.environ, "CGO_ENABLED": "0", "GOOS": system, "GOARCH": architecture}
        on_musl = not target and "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")
        tags = ["-tags=nogpu"] if on_musl else []
        return subprocess.check_output(["go", command, *tags, *args], cwd=self.root, env=env, encoding="utf-8")

    def write_kernelspec(self) -> Path:
        """The installer's own kernelspec, but started through Python: Jupyter puts in its own interpreter."""
        self.go("run", *BUILD_FLAGS, "./cmd/aner-kernel", "install", "--prefix", str(self.staging))
        folder = self.staging / "share/jupyter/kernels/aner"
        spec = json.loads((folder / "kernel.json").read_text(encoding="utf-8"))
        spec["argv"][:1] = ["python", "-m", "aner_kernel"]
        (folder / "kernel.json").write_text(json.dumps(spec, indent=2) + "\n", encoding="utf-8")
        return folder

    def write_notices(self, target: str | None) -> Path:
        """The licences of the modules that are compiled in, which must travel with a binary."""
        template = "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Dir}}{{end}}{{end}}"
        listed = self.go("list", "-deps", "-f", template, "./cmd/...", target=target)
        modules = dict(line.split("\t") for line in listed.splitlines() if line)
        notices = self.staging / "NOTICES"
        with notices.open("w", encoding="utf-8") as out:
            for module, folder in sorted(modules.items()):
                for licence in sorted([*Path(folder).glob("LICENSE*"), *Path(folder).glob("COPYING*")]):
                    out.write(f"==== {module} ====\n\n{licence.read_text(encoding='utf-8')}\n")
        return notices
