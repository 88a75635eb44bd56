"""Every speed figure, as one Markdown table. It takes about a quarter of an hour, and needs the machine to itself."""

import os
import subprocess
import sys
from pathlib import Path

SCRIPTS = ["engine", "fits", "scale", "stepwise", "recommend", "harness", "reading", "startup"]
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def main():
    print("| Figure | Measured | Target | Note |\n|---|---|---|---|", flush=True)
    for name in sys.argv[1:] or SCRIPTS:
        subprocess.run(
            [sys.executable, Path(__file__).with_name(f"{name}.py")], env=os.environ | ONE_THREAD, check=True
        )


if __name__ == "__main__":
    main()
