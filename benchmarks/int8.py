"""What the analysis's 8-bit arithmetic costs against float32, and what it saves.

python -m benchmarks.int8 CORPUS [--split val]
"""

import argparse
import time
from pathlib import Path

from pestvision.inference.analyser import Analyser
from pestvision.training.evaluation import evaluate
from pestvision.training.photo_sets import PhotoSet, read_photo_set

FIGURES = ("macro F1", "mAP", "wrong names", "composite micro F1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--split", default="val")
    parser.add_argument("--model")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth photo")
    arguments = parser.parse_args()
    photos = PhotoSet.of(read_photo_set(arguments.corpus).split(arguments.split).photos[:: arguments.every])
    print(f"| | {' | '.join(FIGURES)} | CPU seconds |\n{'|---' * (len(FIGURES) + 2)}|")
    for name, exact in ("int8", False), ("float32", True):
        analyser = Analyser(arguments.model, "cpu", exact)
        started = time.process_time()
        figures = evaluate(analyser, photos, None).figures
        cells = " | ".join(f"{100 * figures[figure]:.1f}" for figure in FIGURES)
        print(f"| {name} | {cells} | {time.process_time() - started:.0f} |", flush=True)


if __name__ == "__main__":
    main()
