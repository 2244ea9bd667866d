"""Checkpoints and tensor files, as Python and other processes meet them."""

import random
import subprocess
import time

import numpy as np
import pytest
from harness import IMPORTS, PATIENCE, ROOT, program
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

RELEASE = "bf4235c"
CONVOLUTIONAL = """ml.classifier(nn.sequential(seed: 1).reshape(1, 8, 8).conv2d(1, 2, 3).flatten().dense(72, 10))
    .fit(dataset.digits(), epochs: 1, rate: 0.01)"""


@pytest.mark.parametrize("loss", ["cross_entropy", "mse"])
def test_the_documented_numpy_lines_give_the_same_probabilities(tmp_path, run_aner, documented, loss):
    run_aner(f"""
        let wine = dataset.wine()
        let network = nn.sequential(seed: 1).dense(13, 9).relu().dense(9, 7).tanh().dense(7, 5).sigmoid().dense(5, 3)
        let model = ml.classifier(network, loss: "{loss}").fit(wine, epochs: 10, rate: 0.02, batch_size: 32)
        model.save("full.safetensors")
        model.save("weights.safetensors", resumable: false)
        let tensors = Dictionary()
        tensors.set("x", wine.features())
        tensors.set("p", model.predict(wine).probabilities())
        nn.save("expected.safetensors", tensors)
    """)
    expected = load_file(tmp_path / "expected.safetensors")
    for name in ("full", "weights"):
        got = documented["probabilities"](tmp_path / f"{name}.safetensors", expected["x"])
        np.testing.assert_allclose(got, expected["p"], rtol=0, atol=1e-12)


def test_the_documented_numpy_lines_refuse_version_6(tmp_path, run_aner, documented):
    run_aner(f'{CONVOLUTIONAL}.save("model.safetensors")')
    with pytest.raises(ValueError, match="version 6"):
        documented["probabilities"](tmp_path / "model.safetensors", np.zeros((1, 64)))


def test_the_documented_checksum_lines_cover_a_convolution(tmp_path, run_aner, compute, documented):
    run_aner(f'{CONVOLUTIONAL}.save("model.safetensors")')
    tensors = load_file(tmp_path / "model.safetensors")
    with safe_open(tmp_path / "model.safetensors", framework="numpy") as file:
        metadata = file.metadata()
    assert documented["checksum"](tensors, metadata) == metadata["sha256"]

    tensors["conv2d.0.kernel"] = np.arange(18.0).reshape(2, 1, 3, 3)
    metadata["sha256"] = documented["checksum"](tensors, metadata)
    save_file(tensors, tmp_path / "edited.safetensors", metadata)
    (kernel,) = compute("", 'ml.load("edited.safetensors").tensors()["conv2d.0.kernel"]')
    np.testing.assert_array_equal(kernel, tensors["conv2d.0.kernel"], strict=True)


def test_a_model_edited_in_python_loads_only_with_a_new_checksum(tmp_path, run_aner, run_program, documented):
    source = ROOT / "internal/learn/testdata/v5.safetensors"
    tensors = load_file(source)
    with safe_open(source, framework="numpy") as file:
        metadata = file.metadata()
    tensors["dense.1.bias"] = np.array([[1.5, 2.5, 3.5]])
    metadata["sha256"], stale = documented["checksum"](tensors, metadata), dict(metadata)
    save_file(tensors, tmp_path / "edited.safetensors", metadata)
    assert run_aner('print(ml.load("edited.safetensors").biases(1).to_list().join(" "))').stdout == "1.5 2.5 3.5\n"

    save_file(tensors, tmp_path / "edited.safetensors", stale)
    refused = run_program("aner", "program.aner")
    assert refused.returncode == 1 and "does not match its sha256" in refused.stderr


def test_tensors_pass_to_and_from_numpy(tmp_path, run_aner):
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    sent = {
        "halves": halves[np.isfinite(halves)],
        "scalar": np.array(0.1),
        "matrix": np.arange(6, dtype=np.float32).reshape(2, 3) / 7,
    }
    save_file(sent, tmp_path / "sent.safetensors")
    run_aner('nn.save("back.safetensors", nn.load("sent.safetensors"))')
    back = load_file(tmp_path / "back.safetensors")
    for name, tensor in sent.items():
        widened = np.atleast_2d(tensor).astype(np.promote_types(tensor.dtype, np.float32))
        np.testing.assert_array_equal(back[name], widened, strict=True)


@pytest.mark.parametrize("precision", ["Float64", "Float32"])
def test_seven_and_thirteen_epochs_in_two_processes_equal_twenty(tmp_path, run_aner, precision):
    start = f"""
        let train = dataset.iris().split(test: 0.2, seed: 7).train()
        let plan = ml.classifier(nn.sequential(seed: 1).dense(4, 16).relu().dense(16, 3))
            .on("cpu", "{precision}", "preserve")
    """
    run_aner(f"""{start}
        plan.fit(train, epochs: 7, rate: 0.02, batch_size: 32).save("7.safetensors")
        plan.fit(train, epochs: 20, rate: 0.02, batch_size: 32).save("20.safetensors")
    """)
    second = run_aner(f"""{start}
        let model = plan.warm_start(ml.load("7.safetensors")).fit(train, epochs: 13, rate: 0.02, batch_size: 32)
        model.save("resumed.safetensors")
        print(model.steps())
    """)
    assert (second.stdout, second.stderr) == ("80\n", "")
    assert (tmp_path / "resumed.safetensors").read_bytes() == (tmp_path / "20.safetensors").read_bytes()


@pytest.fixture
def start_saver(tmp_path, run_aner):
    """start_saver(n) starts a process that saves n.safetensors as shared.safetensors over and over."""
    run_aner("""
        for n in 0..2 {
            let network = nn.sequential(seed: n).dense(64, 300 + 100 * n).relu().dense(300 + 100 * n, 10)
            ml.classifier(network).fit(dataset.digits(), epochs: 1, rate: 0.01).save(String(n) + ".safetensors")
        }
        ml.load("0.safetensors").save("shared.safetensors")
    """)
    started = []

    def start(n, saves=1_000_000):
        source = tmp_path / f"save{n}.aner"
        source.write_text(f"""{IMPORTS}
            let model = ml.load("{n}.safetensors")
            for i in 0..{saves} {{ model.save("shared.safetensors") }}
        """)
        started.append(subprocess.Popen([program("aner"), source], cwd=tmp_path))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def whole_files(folder):
    return [(folder / f"{n}.safetensors").read_bytes() for n in range(2)]


@pytest.mark.slow
def test_200_kills_during_a_save_never_leave_a_broken_file(tmp_path, start_saver, run_aner):
    whole, partial, delays = whole_files(tmp_path), tmp_path / ".shared.safetensors.tmp", random.Random(1)
    caught_writing = 0
    for kill in range(200):
        partial.unlink(missing_ok=True)
        saver, deadline = start_saver(kill % 2), time.monotonic() + PATIENCE
        while not partial.exists():
            assert saver.poll() is None and time.monotonic() < deadline
        time.sleep(delays.uniform(0, 0.01))
        saver.kill()
        saver.wait()
        caught_writing += partial.exists()
        assert (tmp_path / "shared.safetensors").read_bytes() in whole
        run_aner('ml.load("shared.safetensors")')
    assert caught_writing > 0


def test_two_processes_saving_to_one_path_always_leave_one_whole_file(tmp_path, start_saver, run_aner):
    whole, savers = whole_files(tmp_path), [start_saver(n, saves=30) for n in range(2)]
    while any(saver.poll() is None for saver in savers):
        assert (tmp_path / "shared.safetensors").read_bytes() in whole
        time.sleep(0.001)
    assert [saver.returncode for saver in savers] == [0, 0]
    run_aner('ml.load("shared.safetensors")')
    assert not list(tmp_path.glob(".shared*"))


@pytest.mark.slow
def test_the_release_opens_a_dense_classifier_and_refuses_version_6(tmp_path, run_aner):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=False)
    if archive.returncode:
        pytest.skip(f"this copy lacks the commit {RELEASE}, as a shallow clone or an archive does")
    (release := tmp_path / "release").mkdir()
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=release, check=True)
    subprocess.run(["go", "build", "./cmd/aner"], cwd=release, check=True)

    def run_release():
        command = [release / "aner", "program.aner"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE, check=False)

    start = f"""
        let split = dataset.csv("{ROOT}/notebooks/data/plants.csv", target: "species", ignore: List("id"),
            missing: "impute").split(test: 0.2, seed: 7)
        let inputs = split.train().feature_names().len()
        let plan = ml.classifier(nn.sequential(seed: 1).dense(inputs, 8).tanh().dense(8, 3))
    """
    settings = "split.train(), epochs: 5, rate: 0.02, batch_size: 32, validation: split.test()"
    run_aner(f"""{start}
        plan.fit({settings}).save("dense.safetensors")
        {CONVOLUTIONAL}.save("convolutional.safetensors")
    """)
    run_aner(f"""{start}
        let model = ml.load("dense.safetensors")
        let tensors = Dictionary()
        tensors.set("loaded", model.predict(split.test()).probabilities())
        tensors.set("further", plan.warm_start(model).fit({settings}).predict(split.test()).probabilities())
        nn.save("probabilities.safetensors", tensors)
    """)
    ours = load_file((tmp_path / "probabilities.safetensors").rename(tmp_path / "ours.safetensors"))
    finished = run_release()
    assert finished.returncode == 0 and "continuation_differs" not in finished.stderr, finished.stderr
    for name, tensor in load_file(tmp_path / "probabilities.safetensors").items():
        np.testing.assert_allclose(tensor, ours[name], rtol=0, atol=1e-12)

    run_aner('ml.load("convolutional.safetensors")')
    refused = run_release()
    assert refused.returncode == 1 and "version 6" in refused.stderr
