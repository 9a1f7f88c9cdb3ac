"""Measures veclift against its peers, and rewrites the figures in README.md and docs/."""

import argparse
import os
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import chart
import pages
import prose
import veclift
from kernels import SUITE
from machine import this_machine

ROOT = Path(__file__).resolve().parents[2]


def versions_of(requirements: str, *packages: str) -> dict[str, str]:
    try:
        return {package: metadata.version(package) for package in packages}
    except metadata.PackageNotFoundError as error:
        sys.exit(f"error: {error.name} is missing: pip install -r benches/peers/{requirements}")


def measure_kernels(binary: Path | None, only: str | None) -> None:
    names = [kernel.name for kernel in SUITE if only is None or only in kernel.name]
    if not names:
        sys.exit(f"error: no kernel has `{only}` in its name")
    headline = pages.Section(ROOT / "README.md", "measured kernels")
    details = pages.Section(ROOT / "docs/performance.md", "measured kernels")
    if only is None:
        pages.require(headline, details)
    machine = this_machine()
    packages = ["numpy", "jax", "iree-base-compiler", "iree-base-runtime"]
    versions = versions_of("requirements.txt", *packages)
    import compare  # Only now, since it imports those packages.

    rows = compare.measure(binary or veclift.build(ROOT), names)
    report = prose.kernels(rows, machine, versions)
    print(f"\n{report}")
    if only is not None:
        return
    speeds = {row.name: row.one_thread.speed() for row in rows}
    texts = {
        headline.page: headline.page_with(prose.kernels_headline(rows, machine)),
        details.page: details.page_with(report),
        ROOT / "docs/performance.svg": chart.draw(speeds),
    }
    pages.replace(texts)


def measure_minilm(binary: Path | None) -> None:
    headline = pages.Section(ROOT / "README.md", "measured MiniLM")
    details = pages.Section(ROOT / "docs/models.md", "measured MiniLM")
    pages.require(headline, details)
    machine = this_machine()
    packages = ["huggingface_hub", "onnx", "onnxruntime", "torch-mlir"]
    versions = versions_of("requirements-minilm.txt", *packages)
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", ORT_DISABLE_TELEMETRY="1")
    import minilm  # Only now, since it imports those packages.

    rows = minilm.measure(binary or veclift.build(ROOT), ROOT / "target/peers/minilm")
    report = prose.minilm(rows, machine, versions)
    print(report)
    texts = {
        headline.page: headline.page_with(prose.minilm_headline(rows[0])),
        details.page: details.page_with(report),
    }
    pages.replace(texts)


def dump(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pages.replace({folder / kernel.file_name(): kernel.mlir for kernel in SUITE})


def executable(path: str) -> Path:
    if not os.path.isfile(path) or not os.access(path, os.X_OK):
        raise argparse.ArgumentTypeError(f"{path} is not an executable file")
    return Path(path).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--veclift", type=executable, metavar="PATH", help="use this binary, and build none"
    )
    job = parser.add_mutually_exclusive_group()
    job.add_argument(
        "--minilm", action="store_true", help="measure all-MiniLM-L6-v2 instead of the kernels"
    )
    job.add_argument(
        "--only", metavar="TEXT", help="measure kernels with this in their name; rewrite nothing"
    )
    job.add_argument(
        "--dump", type=Path, metavar="DIR", help="write the kernels' MLIR here; measure nothing"
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if arguments.dump:
        dump(arguments.dump)
    elif sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        sys.exit("error: measuring needs Linux and two cores")
    elif arguments.minilm:
        measure_minilm(arguments.veclift)
    else:
        measure_kernels(arguments.veclift, arguments.only)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
