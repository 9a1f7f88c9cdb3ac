"""Runs exported networks on veclift, ONNX Runtime and OpenVINO, side by side."""

import os
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

# Without these, the imports below report their use.
os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1")
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import onnxruntime
import openvino

from figures import NetworkRow, Times
from results import Array, check
from timing import pinned, race, timer
from veclift import Program

ROUND_SECONDS = 0.4


@dataclass(frozen=True)
class Export:
    name: str
    onnx: Path
    mlir: Path
    inputs: list[Array]
    tolerance: float


def times(binary: Path, export: Export, threads: int) -> Times:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(export.onnx, settings)
    feed = {it.name: array for it, array in zip(session.get_inputs(), export.inputs, strict=True)}
    config = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_CPU_PINNING": False,
    }
    request = openvino.Core().compile_model(export.onnx, "CPU", config).create_infer_request()

    with tempfile.TemporaryDirectory() as scratch:
        options = ["--threads", str(threads)]
        program = Program(binary, export.mlir, export.inputs, options, Path(scratch))
        expected = session.run(None, feed)[0]
        check(f"veclift on {export.name}", program.result(), expected, export.tolerance)
        timers = {
            "ONNX Runtime": timer(partial(session.run, None, feed)),
            "OpenVINO": timer(partial(request.infer, feed, share_inputs=True, share_outputs=True)),
            "veclift": program.fastest,
        }
        return Times(race(timers, ROUND_SECONDS, threads), {"veclift": program.compile_time()})


def measure(binary: Path, export: Export) -> NetworkRow:
    print(export.name, file=sys.stderr)
    one, two = (pinned(threads, partial(times, binary, export)) for threads in (1, 2))
    with tempfile.TemporaryDirectory() as scratch:
        program = Program(binary, export.mlir, export.inputs, ["--threads", "1"], Path(scratch))
        peak, steady = program.resident_bytes()
    return NetworkRow(export.name, one, two, export.mlir.stat().st_size, peak, steady)
