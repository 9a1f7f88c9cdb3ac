"""The tables and sentences that hold the figures, in Markdown."""

import textwrap
from collections.abc import Sequence
from statistics import geometric_mean

from figures import PEERS, RUNTIMES, KernelRow, NetworkRow, Times
from machine import Machine


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, subsequent_indent=indent, break_on_hyphens=False)


def bullet(text: str) -> str:
    return paragraph(f"- {text}", indent="  ")


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in [header, *rows]]
    lines.insert(1, "|---|" + "--:|" * (len(header) - 1))
    return "\n".join(lines)


def series(items: Sequence[str]) -> str:
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} and {items[-1]}"


def kernel_table(rows: list[KernelRow]) -> str:
    contenders = [*PEERS, "veclift"]
    # Each heading with its figures and their decimal places.
    averaged = [
        ("speed", [row.one_thread.speed() for row in rows], 2),
        ("on 2 threads", [row.two_threads.speed() for row in rows], 2),
        ("with Cranelift", [row.one_thread.speed("Cranelift") for row in rows], 2),
        ("compile ms", [row.one_thread.compile["veclift"] * 1e3 for row in rows], 1),
    ]
    columns = [["kernel", *(row.name for row in rows), "geometric mean"]]
    for name in contenders:
        times = [f"{row.one_thread.run[name] * 1e6:,.0f}" for row in rows]
        columns.append([f"{name} µs", *times, ""])
    for heading, figures, places in averaged:
        cells = [f"{figure:.{places}f}" for figure in figures]
        columns.append([heading, *cells, f"**{geometric_mean(figures):.{places}f}**"])
    header, *lines = zip(*columns, strict=True)
    return table(header, lines)


def behind(times: dict[str, Times]) -> str:
    # Rounded as in the table, so that 1.00 is not called behind.
    speeds = {name: round(kernel.speed(), 2) for name, kernel in times.items()}
    slower = [f"{name} ({speed:.2f})" for name, speed in speeds.items() if speed < 1]
    return f"behind on {series(slower)}" if slower else "behind on no kernel"


def compile_range(rows: list[KernelRow], contender: str) -> str:
    times = [row.one_thread.compile[contender] * 1e3 for row in rows]
    return f"{min(times):,.0f} to {max(times):,.0f} ms"


def kernels(rows: list[KernelRow], machine: Machine, versions: dict[str, str]) -> str:
    on_one = behind({row.name: row.one_thread for row in rows})
    on_two = behind({row.name: row.two_threads for row in rows})
    findings = (
        f"On one thread, veclift is {on_one}. On two, it is {on_two}."
        f" XLA compiles these kernels in {compile_range(rows, 'XLA')},"
        f" and IREE in {compile_range(rows, 'IREE')}."
    )
    setting = (
        f"The figures come from {machine.description}. The peers are NumPy {versions['numpy']},"
        f" JAX {versions['jax']} and IREE {versions['iree-base-compiler']}."
    )
    return "\n\n".join([kernel_table(rows), paragraph(findings), paragraph(setting)])


def kernels_headline(rows: list[KernelRow], machine: Machine) -> str:
    speeds = {row.name: row.one_thread.speed() for row in rows}
    worst = min(speeds, key=lambda name: speeds[name])
    ours = geometric_mean(row.one_thread.compile["veclift"] for row in rows)
    xla = geometric_mean(row.one_thread.compile["XLA"] for row in rows)
    mean = geometric_mean(speeds.values())
    running = (
        f"Over {len(rows)} kernels on {machine.processor}, veclift is {mean:.1f} times as fast as"
        " the best of OpenBLAS, XLA and IREE for each, in the geometric mean."
        f" Its worst is {worst}, at {speeds[worst]:.2f}."
    )
    compiling = (
        f"Those kernels compile in about {ours * 1e3:.1f} ms,"
        f" some {xla / ours:.0f} times as fast as with XLA."
    )
    return f"{bullet(running)}\n{bullet(compiling)}"


def networks(rows: list[NetworkRow], machine: Machine, versions: dict[str, str]) -> str:
    contenders = [*RUNTIMES, "veclift"]
    header = ["network", *(f"{name} ms" for name in contenders), "speed", "on 2 threads"]
    header += ["compile s", "text MB", "peak MB", "steady MB"]
    lines = []
    for row in rows:
        times = [f"{row.one_thread.run[name] * 1e3:.1f}" for name in contenders]
        ratios = [row.one_thread.speed(), row.two_threads.speed()]
        figures = [f"{figure:.2f}" for figure in [*ratios, row.one_thread.compile["veclift"]]]
        sizes = [
            f"{size / 1e6:,.0f}" for size in (row.text_bytes, row.peak_bytes, row.steady_bytes)
        ]
        lines.append([row.name, *times, *figures, *sizes])
    one = geometric_mean(row.one_thread.speed() for row in rows)
    two = geometric_mean(row.two_threads.speed() for row in rows)
    lines.append(["geometric mean", "", "", "", f"**{one:.2f}**", f"**{two:.2f}**", "", "", "", ""])
    origin = (
        f"The figures come from {machine.description}, with ONNX Runtime"
        f" {versions['onnxruntime']} and OpenVINO {versions['openvino']}."
    )
    return f"{table(header, lines)}\n\n{paragraph(origin)}"


def networks_headline(rows: list[NetworkRow]) -> str:
    speed = geometric_mean(row.one_thread.speed() for row in rows)
    worst = min(rows, key=lambda row: row.one_thread.speed())
    longest = max(row.one_thread.compile["veclift"] for row in rows)
    return bullet(
        f"On {len(rows)} [exported networks](docs/models.md#speed), it is {speed:.2f} times as fast"
        f" as the faster of ONNX Runtime and OpenVINO. Its worst is {worst.name}, at"
        f" {worst.one_thread.speed():.2f}. The slowest to compile takes {longest:.1f} s."
    )
