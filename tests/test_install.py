"""aner-kernel's command line: install, uninstall and wrong calls."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import program
from jupyter_client.kernelspec import KernelSpecManager


def specs_in(data_dir):
    return KernelSpecManager(kernel_dirs=[str(data_dir / "kernels")], ensure_native_kernel=False)


def test_jupyter_reads_the_kernelspec():
    spec = KernelSpecManager().get_kernel_spec("aner")
    assert spec.argv == [str(program("aner-kernel")), "serve", "{connection_file}"]
    assert (spec.display_name, spec.language, spec.interrupt_mode) == ("Aner", "aner", "message")


@pytest.mark.parametrize(
    "settings",
    [{}, {"XDG_DATA_HOME": "xdg"}, {"JUPYTER_DATA_DIR": "data"}, {"JUPYTER_PLATFORM_DIRS": "1"}],
    ids=str,
)
def test_the_user_folder_is_the_one_that_jupyter_names(tmp_path, settings):
    env = {"HOME": str(tmp_path)} | {k: v if v == "1" else str(tmp_path / v) for k, v in settings.items()}
    subprocess.run([program("aner-kernel"), "install"], env=env, check=True)
    ask = "from jupyter_core.paths import jupyter_data_dir; print(jupyter_data_dir())"
    data_dir = subprocess.check_output([sys.executable, "-c", ask], env=env, text=True).strip()
    assert list(specs_in(Path(data_dir)).find_kernel_specs()) == ["aner"]


def test_a_named_kernelspec_keeps_its_run_flags_and_can_be_removed(run_program, tmp_path):
    where = ("--prefix", "env", "--name", "small")
    assert run_program("aner-kernel", "install", *where, "--precision", "Float32").returncode == 0
    specs = specs_in(tmp_path / "env/share/jupyter")
    spec = specs.get_kernel_spec("small")
    assert spec.argv[1:] == ["serve", "{connection_file}", "--precision", "Float32"]
    assert spec.display_name == "Aner (small)"

    assert run_program("aner-kernel", "uninstall", *where).returncode == 0
    assert specs.find_kernel_specs() == {}
    again = run_program("aner-kernel", "uninstall", *where)
    assert again.returncode == 1
    assert "there is no kernelspec in" in again.stderr


def test_sys_prefix_is_the_active_environment(run_program, tmp_path):
    run_program("aner-kernel", "install", "--sys-prefix", env={"VIRTUAL_ENV": str(tmp_path)})
    assert list(specs_in(tmp_path / "share/jupyter").find_kernel_specs()) == ["aner"]


def test_sys_prefix_without_any_python_names_the_fix(run_program):
    failed = run_program(
        "aner-kernel", "install", "--sys-prefix", env={"VIRTUAL_ENV": "", "CONDA_PREFIX": "", "PATH": ""}
    )
    assert failed.returncode == 1
    assert "--prefix" in failed.stderr


def test_ten_installs_at_once_leave_one_whole_kernelspec(run_program, tmp_path):
    def install(number):
        return run_program("aner-kernel", "install", "--prefix", ".", "--display-name", number, "--threads", number)

    with ThreadPoolExecutor(10) as pool:
        assert [done.returncode for done in pool.map(install, range(1, 11))] == [0] * 10
    (folder,) = (tmp_path / "share/jupyter/kernels").iterdir()
    names = sorted(path.name for path in folder.iterdir())
    assert names == ["kernel.json", "logo-32x32.png", "logo-64x64.png", "logo-svg.svg"]
    spec = json.loads((folder / "kernel.json").read_text())
    assert spec["argv"][-1] == spec["display_name"]


def test_a_kernel_installed_from_a_path_with_spaces_starts_with_an_empty_path(start_kernel, tmp_path):
    folder = tmp_path / "my programs é"
    folder.mkdir()
    copy = shutil.copy(program("aner-kernel"), folder)
    subprocess.run([copy, "install", "--prefix", folder], check=True)
    kernel = start_kernel(env={"PATH": ""}, kernel_spec_manager=specs_in(folder / "share/jupyter"))
    assert kernel.process.exe() == copy
    assert kernel.ok("6 * 7").result == "42"


@pytest.mark.parametrize(
    ("args", "status", "explanation"),
    [
        ([], 2, "Usage"),
        (["start"], 2, '"start"'),
        (["serve"], 2, "serve FILE"),
        (["serve", "absent.json"], 1, "absent.json"),
        (["serve", "absent.json", "--device", "tpu"], 2, "tpu"),
        (["install", "--user", "--prefix", "."], 2, "only one of"),
        (["install", "--prefix", ".", "--precision", "Float8"], 2, "Float8"),
        (["install", "--prefix", ".", "--name", "my kernel"], 1, "my kernel"),
        (["uninstall", "aner-gpu"], 2, "--name"),
        (["uninstall", "--device", "cpu"], 2, "--device"),
    ],
    ids=str,
)
def test_a_bad_call_says_why_and_installs_nothing(run_program, tmp_path, args, status, explanation):
    failed = run_program("aner-kernel", *args)
    assert failed.returncode == status
    assert explanation in failed.stderr
    assert list(tmp_path.iterdir()) == []


def test_version_and_help(run_program):
    assert run_program("aner-kernel", "--version").stdout.startswith("aner-kernel 0.")
    helped = run_program("aner-kernel", "install", "--help")
    assert helped.returncode == 0
    assert "--sys-prefix" in helped.stdout
