"""bench [PART...]: times steinlab beside its peers, and prints Markdown tables. docs/performance.md has the method."""

import os
import sys

for variable in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":  # they would hold the peers to an older CPU's code
    os.environ.pop(variable, None)
sys.dont_write_bytecode = True

import files
import methods
import networks
import posteriors
import svgd
from harness import rates

modules = svgd, methods, networks, files, posteriors
parts = {name[5:]: part for module in modules for name, part in vars(module).items() if name.startswith("part_")}
if not parts.keys() >= set(sys.argv[1:]):
    sys.exit("The parts are: " + " ".join(parts))
print(
    "The machine's limits, in billions a second:",
    ", ".join(f"{rate / 1e9:.3g} {name}" for name, rate in rates().items()),
)
for name in sys.argv[1:] or parts:
    parts[name]()
