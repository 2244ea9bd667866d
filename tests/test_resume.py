"""A fit whose process is stopped again and again, and run again with `resume: true`."""

import json
import random
import signal
import subprocess
import time

import pytest
from harness import IMPORTS, PATIENCE, program, wait_until
from safetensors import safe_open


def fit(name, epochs, patience):
    """Its few rows soon overfit, so under patience the best epoch is long past when the fit is stopped."""
    return f"""
        let split = dataset.digits().split(test: 0.8, validation: 0.1, seed: 7)
        let network = nn.sequential(seed: 1).reshape(1, 8, 8).conv2d(1, 4, 3).relu().flatten()
            .dropout(0.3).dense(144, 10)
        ml.classifier(network).fit(split.train(), epochs: {epochs}, rate: 0.01, batch_size: 32,
            validation: split.validation(), {f"patience: {patience}," if patience else ""}
            checkpoint: "{name}.safetensors", resume: true).save("{name}_result.safetensors")
    """


@pytest.mark.slow
@pytest.mark.parametrize("patience", [None, 3000])
def test_a_fit_that_is_killed_and_run_again_equals_an_unbroken_one(tmp_path, run_aner, patience):
    checkpoint, delays = tmp_path / "broken.safetensors", random.Random(patience or 0)
    (tmp_path / "endless.aner").write_text(IMPORTS + fit("broken", 1_000_000, patience))

    def saved():
        """The epochs that the checkpoint has had, and the one whose weights it keeps."""
        if not checkpoint.exists():
            return 0, 0
        with safe_open(checkpoint, framework="numpy") as file:
            return file.get_tensor("history").shape[0], json.loads(file.metadata()["aner"])["epochs"]

    def next_save(before):
        wait_until(lambda: saved() != before, "a save")
        return saved()

    # A run saves after its first epoch, at SIGINT, and every two seconds. Patience might not last for two seconds.
    stops = [(signal.SIGKILL, 1), (signal.SIGINT, 1)] * 3 + [(signal.SIGKILL, 1 if patience else 2)]
    for stop, saves in stops:
        latest = saved()
        process = subprocess.Popen([program("aner"), "endless.aner"], cwd=tmp_path, stderr=subprocess.DEVNULL)
        try:
            for _ in range(saves):
                latest = next_save(latest)
            time.sleep(delays.uniform(0, 0.05))
            process.send_signal(stop)
            assert process.wait(PATIENCE) != 0, "the fit ended before it was stopped"
        finally:
            process.kill()
            process.wait()

    reached, kept = saved()
    epochs = 1_000_000 if patience else reached + 20
    assert "resumed" in run_aner(fit("broken", epochs, patience)).stderr
    assert saved()[0] == (saved()[1] + patience if patience else epochs) > reached > len(stops)
    assert (kept < reached) == bool(patience)
    run_aner(fit("whole", epochs, patience))
    for name in (".safetensors", "_result.safetensors"):
        assert (tmp_path / f"broken{name}").read_bytes() == (tmp_path / f"whole{name}").read_bytes()
    assert not list(tmp_path.glob("*.previous*"))
