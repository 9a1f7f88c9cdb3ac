"""Describes the machine that the figures come from."""

import os
import re
import subprocess
from dataclasses import dataclass

# By their flags in `lscpu`, the widest first.
VECTORS = {"avx512vl": "AVX-512", "avx2": "AVX2", "sse2": "SSE", "asimd": "NEON"}


@dataclass(frozen=True)
class Machine:
    processor: str
    description: str


def parse(lscpu: str) -> Machine:
    facts = dict(re.findall(r"^ *([^:\n]+): +(.+)$", lscpu, re.MULTILINE))
    model = re.sub(r"\((R|TM)\)| Processor", "", facts["Model name"])
    flags = facts["Flags"].split()
    vectors = next(name for flag, name in VECTORS.items() if flag in flags)
    processor = f"{model} with {vectors}"
    kind = "virtual Linux machine" if "Hypervisor vendor" in facts else "Linux machine"
    return Machine(processor, f"a {kind} with {facts['CPU(s)']} CPUs ({processor})")


def this_machine() -> Machine:
    return parse(subprocess.check_output("lscpu", text=True, env=os.environ | {"LC_ALL": "C"}))
