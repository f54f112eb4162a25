"""Every figure of docs/speed.md, one benchmark after another. Leave the machine idle meanwhile.

pip install -r benchmarks/requirements.txt
python -m benchmarks CORPUS [NAME...]
"""

import argparse
import subprocess
import sys
from pathlib import Path

import torch

NAMES = ("peers", "int8", "worker", "pages", "commands", "gpu")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(NAMES)}; by default all that this machine can run")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    arguments = {"worker": [options.corpus / "photos"], "pages": [], "commands": []}
    failed = []
    for name in options.names or [name for name in NAMES if name != "gpu" or torch.cuda.is_available()]:
        print(f"\n## {name}\n", flush=True)
        # A process each, so that none finds another's threads, caches or memory.
        command = [sys.executable, "-m", f"benchmarks.{name}", *arguments.get(name, [options.corpus])]
        if subprocess.run(command, check=False).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
