"""Build a wheel and an archive for each platform. The archive holds the wheel's programs."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGETS = ["linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"]


def build_wheel(target: str, output: Path) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", scratch]
        subprocess.run(command, cwd=ROOT, env={**os.environ, "ANER_TARGET": target}, check=True, stdout=subprocess.PIPE)
        (wheel,) = Path(scratch).glob("*.whl")
        return Path(shutil.copy(wheel, output))


def build_archive(target: str, wheel: Path) -> Path:
    name = f"aner-kernel-{wheel.name.split('-')[1]}-{target.replace('/', '-')}"
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(wheel) as contents:
        folder = Path(scratch, name)
        folder.mkdir()
        for document in ("README.md", "LICENSE"):
            shutil.copy(ROOT / document, folder)
        for member in map(Path, contents.namelist()):
            is_program = member.parent.name == "scripts"
            if is_program or member.name == "NOTICES":
                (folder / member.name).write_bytes(contents.read(member.as_posix()))
                (folder / member.name).chmod(0o755 if is_program else 0o644)
        form = "zip" if target.startswith("windows") else "gztar"
        return Path(shutil.make_archive(str(wheel.parent / name), form, scratch, name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=TARGETS, help=f"default: {' '.join(TARGETS)}")
    parser.add_argument("--output", type=Path, default=ROOT / "dist")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    for target in args.targets:
        wheel = build_wheel(target, args.output.resolve())
        print(wheel, build_archive(target, wheel), sep="\n")


if __name__ == "__main__":
    main()
