"""veclift, through its command line."""

import json
import re
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np

from results import Array


def build(root: Path) -> Path:
    """Builds the release binary of the repository at `root`."""
    target = root / "target"
    command = ["cargo", "build", "--release", "-p", "veclift-cli", "--target-dir", str(target)]
    subprocess.run(command, cwd=root, check=True)
    return target / "release" / "veclift"


class Program:
    """An MLIR file with its inputs and options. The arrays pass through the folder `scratch`."""

    def __init__(
        self, binary: Path, mlir: Path, inputs: list[Array], options: list[str], scratch: Path
    ) -> None:
        self.binary = binary
        self.output = scratch / "output.npy"
        self.arguments = [str(mlir), *options]
        for index, array in enumerate(inputs):
            path = scratch / f"input{index}.npy"
            np.save(path, array)
            self.arguments += ["--input", str(path)]

    def result(self) -> Array:
        self._command("run", "--output", str(self.output))
        return np.asarray(np.load(self.output))

    def compile_time(self) -> float:
        return self._bench("compile_s", seconds=0.01)

    def fastest(self, seconds: float) -> float:
        return self._bench("run_min_s", seconds)

    def resident_bytes(self) -> tuple[int, int]:
        """The process's peak, and its median over the last half of a second of calls."""
        command = [str(self.binary), "bench", "--seconds", "1", *self.arguments]
        samples: list[list[int]] = []
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                if sizes := re.findall(r"^Vm(?:HWM|RSS):\s*(\d+) kB", status, re.MULTILINE):
                    samples.append([int(size) * 1024 for size in sizes])
                time.sleep(0.05)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return samples[-1][0], statistics.median_low(size for _, size in samples[-10:])

    def _bench(self, key: str, seconds: float) -> float:
        report = json.loads(self._command("bench", "--json", "--seconds", str(seconds)))
        return float(report[key])

    def _command(self, *words: str) -> bytes:
        return subprocess.check_output([self.binary, *words, *self.arguments])
