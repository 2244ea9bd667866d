"""Starts the aner-kernel program. A wheel cannot know where it will be installed, so its kernelspec comes here."""

import os
import sys

WINDOWS = sys.platform == "win32"


def find_program() -> str:
    """Looks in the scripts folder of whichever prefix holds this package, since it may not be on the PATH."""
    name = "aner-kernel.exe" if WINDOWS else "aner-kernel"
    package = folder = os.path.dirname(os.path.abspath(__file__))
    for _ in range(4):  # as far up as PREFIX/lib/pythonX.Y/site-packages/aner_kernel needs
        folder = os.path.dirname(folder)
        for scripts in ("bin", "Scripts"):
            if os.path.isfile(program := os.path.join(folder, scripts, name)):
                return program
    # An editable install leaves the package in its source tree.
    if os.path.isfile(program := os.path.join(os.path.dirname(sys.executable), name)):
        return program
    sys.exit(f"aner_kernel: {name} is missing from the environment that holds {package}; install the package again")


def main() -> None:
    command = [find_program(), *sys.argv[1:]]
    if not WINDOWS:
        os.execv(command[0], command)

    # Windows cannot replace a process. The child inherits the handle by which it watches Jupyter.
    import subprocess

    sys.exit(subprocess.call(command, close_fds=False))


if __name__ == "__main__":
    main()
