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
from machine import this_machine
from suite import SUITE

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


def measure_networks(binary: Path | None) -> None:
    headline = pages.Section(ROOT / "README.md", "measured networks")
    details = pages.Section(ROOT / "docs/models.md", "measured networks")
    pages.require(headline, details)
    machine = this_machine()
    packages = ["onnx", "onnxruntime", "openvino", "timm", "torch-mlir", "transformers"]
    versions = versions_of("requirements-networks.txt", *packages)
    import networks  # Only now, since these import those packages.
    import zoo

    exports = [zoo.export(name, ROOT / "target/peers/networks") for name in zoo.NETWORKS]
    binary = binary or veclift.build(ROOT)
    rows = [networks.measure(binary, export) for export in exports]
    report = prose.networks(rows, machine, versions)
    print(report)
    texts = {
        headline.page: headline.page_with(prose.networks_headline(rows)),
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
        "--networks", action="store_true", help="measure exported networks instead of the kernels"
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
    elif arguments.networks:
        measure_networks(arguments.veclift)
    else:
        measure_kernels(arguments.veclift, arguments.only)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
