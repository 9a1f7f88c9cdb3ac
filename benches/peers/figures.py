"""What was measured. Times are in seconds."""

from dataclasses import dataclass

PEERS = ["NumPy", "XLA", "IREE"]
RUNTIMES = ["ONNX Runtime", "OpenVINO"]


@dataclass(frozen=True)
class Times:
    """Of one kernel on one number of threads, by contender."""

    run: dict[str, float]
    compile: dict[str, float]

    def speed(self, contender: str = "veclift") -> float:
        """The fastest peer's time over the contender's."""
        peers = [time for name, time in self.run.items() if name in PEERS + RUNTIMES]
        return min(peers) / self.run[contender]


@dataclass(frozen=True)
class KernelRow:
    name: str
    one_thread: Times
    two_threads: Times


@dataclass(frozen=True)
class NetworkRow(KernelRow):
    text_bytes: int
    peak_bytes: int
    steady_bytes: int
