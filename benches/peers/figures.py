"""What was measured. Times are in seconds."""

from dataclasses import dataclass

PEERS = ["NumPy", "XLA", "IREE"]


@dataclass(frozen=True)
class Times:
    """Of one kernel on one number of threads, by contender."""

    run: dict[str, float]
    compile: dict[str, float]

    def speed(self, contender: str = "veclift") -> float:
        """The fastest peer's time over the contender's."""
        return min(self.run[peer] for peer in PEERS) / self.run[contender]


@dataclass(frozen=True)
class KernelRow:
    name: str
    one_thread: Times
    two_threads: Times


@dataclass(frozen=True)
class ModelRow:
    tokens: int
    threads: int
    run_time: float
    peer_time: float
    compile_time: float
    difference: float
    text_bytes: int
    peak_bytes: int
