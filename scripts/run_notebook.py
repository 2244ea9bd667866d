"""Run a notebook through its kernel with nbclient, and print each cell with what it showed."""

import argparse
import re
import sys
import textwrap
from pathlib import Path

import nbformat
from jupyter_client.kernelspec import NoSuchKernel
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def shown(output: NotebookNode) -> str:
    if output.output_type == "stream":
        return str(output.text)
    if output.output_type == "error":
        traceback = "\n".join(output.traceback)
        return traceback if sys.stdout.isatty() else COLOURS.sub("", traceback)
    return str(output.data.get("text/plain", ""))


def print_cell(cell: NotebookNode, **_: object) -> None:
    prompt = f"In [{cell.execution_count}]: "
    print(prompt + textwrap.indent(cell.source, " " * len(prompt)).lstrip(), end="\n\n")
    for text in filter(None, map(shown, cell.outputs)):
        print(text.rstrip("\n"), end="\n\n")
    sys.stdout.flush()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebook", type=Path, help="an .ipynb or .anernb file")
    parser.add_argument("--kernel", default="aner", help="the kernelspec's name (default: aner)")
    parser.add_argument("--output", type=Path, help="save the executed notebook here")
    parser.add_argument("--cwd", type=Path, help="the kernel's working directory (default: the notebook's folder)")
    args = parser.parse_args()
    if args.cwd and not args.cwd.is_dir():
        parser.error(f"--cwd needs a folder, and {args.cwd} is not one")
    try:
        notebook = nbformat.read(args.notebook, as_version=4)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {args.notebook} as a notebook: {error}")

    client = NotebookClient(
        notebook, kernel_name=args.kernel, on_cell_executed=print_cell, record_timing=False, coalesce_streams=True
    )
    try:
        client.execute(cwd=str(args.cwd or args.notebook.parent))
    except NoSuchKernel:
        parser.error(f"Jupyter has no kernel named {args.kernel}; run aner-kernel install")
    except (CellExecutionError, DeadKernelError) as error:
        reason = "the kernel died" if isinstance(error, DeadKernelError) else "a cell failed"
        print(f"{args.notebook}: {reason}", file=sys.stderr)
        return 1
    if args.output:
        nbformat.write(notebook, args.output)  # type: ignore[no-untyped-call]
    return 0


if __name__ == "__main__":
    sys.exit(main())
