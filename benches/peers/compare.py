"""Runs the kernels on veclift, NumPy, XLA and IREE, side by side."""

import os
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import iree.compiler
import iree.runtime
import jax
import numpy as np

from figures import KernelRow, Times
from results import Array, check
from suite import SUITE, Kernel
from timing import Timer, pinned, race, timer
from veclift import Program

ROUND_SECONDS = 0.1
IREE_OPTIONS = [
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
    "--iree-input-demote-f64-to-f32=false",
]


@dataclass(frozen=True)
class Contender:
    result: Array
    compile_time: float
    fastest: Timer


def on_numpy(kernel: Kernel, inputs: list[Array]) -> Contender:
    call = partial(kernel.math, np, *inputs)
    return Contender(call(), 0, timer(call))


def on_xla(kernel: Kernel, inputs: list[Array]) -> Contender:
    arrays = [jax.device_put(array) for array in inputs]
    lowered = jax.jit(partial(kernel.math, jax.numpy)).lower(*arrays)
    start = time.perf_counter()
    function = lowered.compile()
    compile_time = time.perf_counter() - start
    result = np.asarray(function(*arrays))
    return Contender(result, compile_time, timer(lambda: function(*arrays).block_until_ready()))


def on_iree(kernel: Kernel, inputs: list[Array], threads: int) -> Contender:
    start = time.perf_counter()
    code = iree.compiler.compile_str(
        kernel.mlir, target_backends=["llvm-cpu"], extra_args=IREE_OPTIONS
    )
    compile_time = time.perf_counter() - start
    config = iree.runtime.Config("local-sync" if threads == 1 else "local-task")
    module = iree.runtime.VmModule.copy_buffer(config.vm_instance, code)
    function = iree.runtime.load_vm_module(module, config)["kernel"]
    arrays = [iree.runtime.asdevicearray(config.device, array) for array in inputs]
    result = function(*arrays).to_host().copy()
    return Contender(result, compile_time, timer(lambda: function(*arrays)))


def on_veclift(program: Program) -> Contender:
    return Contender(program.result(), program.compile_time(), program.fastest)


def time_kernel(kernel: Kernel, binary: Path, threads: int, scratch: Path) -> Times:
    inputs = kernel.inputs()
    mlir = scratch / kernel.file_name()
    mlir.write_text(kernel.mlir)
    options = ["--threads", str(threads)]
    contenders = {
        "NumPy": on_numpy(kernel, inputs),
        "XLA": on_xla(kernel, inputs),
        "IREE": on_iree(kernel, inputs, threads),
        "veclift": on_veclift(Program(binary, mlir, inputs, options, scratch)),
    }
    if threads == 1:
        options = [*options, "--backend", "cranelift"]
        contenders["Cranelift"] = on_veclift(Program(binary, mlir, inputs, options, scratch))

    for name, contender in contenders.items():
        check(f"{name} on {kernel.name}", contender.result, contenders["NumPy"].result)
    timers = {name: contender.fastest for name, contender in contenders.items()}
    compile_times = {name: contender.compile_time for name, contender in contenders.items()}
    return Times(race(timers, ROUND_SECONDS, threads), compile_times)


def time_suite(binary: Path, names: list[str], threads: int) -> dict[str, Times]:
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    # IREE pins its workers itself, by default to cores that the others may not use.
    cores = ",".join(str(core) for core in sorted(os.sched_getaffinity(0)))
    iree.runtime.flags.parse_flags(f"--task_topology_cpu_ids={cores}")

    times = {}
    for kernel in SUITE:
        if kernel.name not in names:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            times[kernel.name] = time_kernel(kernel, binary, threads, Path(scratch))
        print(f"{kernel.name}, --threads {threads}: {times[kernel.name].speed():.2f}", flush=True)
    return times


def measure(binary: Path, names: list[str]) -> list[KernelRow]:
    job = partial(time_suite, binary, names)
    one_thread = pinned(1, job)
    two_threads = pinned(2, job)
    return [KernelRow(name, one_thread[name], two_threads[name]) for name in names]
