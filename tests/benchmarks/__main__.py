"""Runs every benchmark that has a reference implementation, each in a separate process."""

import subprocess
import sys

for name in (
    "simulation",
    "subsets",
    "fitting",
    "fixed_effects",
    "error_models",
    "testing",
    "cluster_bootstrap",
    "training",
    "reading",
    "formulas",
):
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], check=True)
