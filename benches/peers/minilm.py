"""Runs the published all-MiniLM-L6-v2 on veclift and ONNX Runtime, side by side."""

import resource
import subprocess
import sysconfig
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from figures import ModelRow
from results import Array, check
from timing import pinned, race, timer
from veclift import Program

ROUND_SECONDS = 0.6
CASES = [(128, 1), (128, 2), (16, 1)]  # Tokens and threads. The README quotes the first.
PADDING = 3  # Masked tokens, so that a wrong mask shows in the result.


def export(onnx: Path, mlir: Path) -> None:
    """Turns the model into linalg on tensors, by the commands in docs/models.md."""
    tools = Path(sysconfig.get_path("scripts"))
    pipelines = [
        "--torch-onnx-to-torch-backend-pipeline",
        "--torch-backend-to-linalg-on-tensors-backend-pipeline",
    ]
    with tempfile.TemporaryDirectory(dir=mlir.parent) as scratch:
        imported = Path(scratch, "imported.mlir")
        lowered = Path(scratch, "lowered.mlir")
        importer = tools / "torch-mlir-import-onnx"
        subprocess.run([importer, onnx, "--opset-version", "17", "-o", imported], check=True)
        subprocess.run([tools / "torch-mlir-opt", imported, *pipelines, "-o", lowered], check=True)
        lowered.replace(mlir)


def sentence(tokens: int) -> dict[str, Array]:
    ids = np.random.default_rng(0).integers(1000, 30000, (1, tokens))
    mask = np.ones_like(ids)
    mask[:, -PADDING:] = 0
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def time_case(binary: Path, onnx: Path, mlir: Path, tokens: int, threads: int) -> ModelRow:
    feed = sentence(tokens)
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--threads", str(threads)]
        program = Program(binary, mlir, list(feed.values()), options, Path(scratch))
        result = program.result()
        # Read before the peer loads the model: a child's peak starts at its parent's.
        peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        settings.add_session_config_entry("session.force_spinning_stop", "1")
        call = partial(onnxruntime.InferenceSession(onnx, settings).run, None, feed)
        difference = check("veclift on MiniLM", result, call()[0])

        times = race({"peer": timer(call), "veclift": program.fastest}, ROUND_SECONDS, threads)
        return ModelRow(
            tokens=tokens,
            threads=threads,
            run_time=times["veclift"],
            peer_time=times["peer"],
            compile_time=program.compile_time(),
            difference=difference,
            text_bytes=mlir.stat().st_size,
            peak_bytes=peak_bytes,
        )


def measure(binary: Path, cache: Path) -> list[ModelRow]:
    onnx = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", local_dir=cache))
    mlir = cache / "model.mlir"
    if not mlir.exists():
        export(onnx, mlir)
    return [
        pinned(threads, partial(time_case, binary, onnx, mlir, tokens)) for tokens, threads in CASES
    ]
