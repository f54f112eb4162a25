"""Running a torch module quickly: through ONNX Runtime on the CPU, in half precision on CUDA."""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray
from torch import Tensor, nn

from pestvision import settings
from pestvision.records import InputError

EXPORT_FORMAT = 2
"""Goes up when `onnx_files` or `int8` changes what it writes, so that caches are made again."""

Runner = Callable[[Tensor], tuple[Tensor, ...]]


def pick_device(name: str = "auto") -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(device for device, there in present.items() if there))
    if not present.get(name):
        raise InputError(f"This machine has no {name!r} device that torch can use. Choose auto or cpu.")
    return torch.device(name)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def identity(module: nn.Module) -> str:
    """A digest of a module's weights and of the code that runs them."""
    sources = {base.__module__ for part in module.modules() for base in type(part).__mro__}
    weights = (value.cpu().contiguous().numpy().data for value in module.state_dict().values())
    return identity_of(weights, [one for one in sources if one.startswith("pestvision.models")])


def identity_of(weights: Iterable[bytes | memoryview], modules: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for name in sorted(modules):
        digest.update(inspect.getsource(sys.modules[name]).encode())
    for value in weights:
        digest.update(value)
    return digest.hexdigest()


def accelerate(
    build: Callable[[], nn.Module],
    key: str,
    example: Tensor,
    device: torch.device,
    int8: bool = False,
    free_axes: Sequence[int] = (),
    typical: Callable[[], NDArray[np.uint8]] | None = None,
) -> Runner:
    """A thread-safe function from a batch to a module's outputs, always as a tuple of float32 tensors on `device`.

    `key` names the module's weights and code: on the CPU it is built only if no export of that name is cached. Inputs
    have the shape of `example`, but for their number and their `free_axes`. `int8` quantises matrix products, or
    with a `typical` picture to take ranges from, convolutions.
    """
    if device.type == "cpu":
        name = hashlib.sha256(repr((EXPORT_FORMAT, key, example.shape, int8, tuple(free_axes))).encode()).hexdigest()[
            :32
        ]
        file = settings.cache() / "onnx" / f"{name}.onnx"
        session = _session(file, lambda: _export(build(), example, int8, free_axes, typical))

        def run_each(batch: Tensor) -> tuple[Tensor, ...]:
            each = (session.run(None, {"input": item[None].contiguous().numpy()}) for item in batch)
            return tuple(torch.cat(list(map(torch.from_numpy, outputs))) for outputs in zip(*each, strict=True))

        return run_each
    module = build().eval().to(device)

    def run(batch: Tensor) -> tuple[Tensor, ...]:
        half = torch.autocast("cuda", torch.float16, enabled=device.type == "cuda")
        # cuDNN plans anew for each shape, which took seconds on an H100, and photos and batches come in many shapes.
        with torch.no_grad(), half, torch.backends.cudnn.flags(enabled=False):
            outputs = module(batch.to(device, non_blocking=True))
        return tuple(output.float() for output in ([outputs] if isinstance(outputs, Tensor) else outputs))

    return run


def _session(file: Path, export: Callable[[], bytes]) -> Any:
    """The export is made if it is missing, or if it differs from the digest that was noted when it was made."""
    import onnxruntime

    file.parent.mkdir(parents=True, exist_ok=True)
    noted = file.with_suffix(".sha256")
    with FileLock(file.with_suffix(".lock")):
        if not (file.exists() and noted.exists() and noted.read_bytes() == _digest(file)):
            _announce_export()
            file.write_bytes(export())
            noted.write_bytes(_digest(file))
    options = onnxruntime.SessionOptions()
    # One input to a core beats all cores on one input, and lets decoding run in between.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False
    # That fused kernel takes seven times as long as the two that it replaces.
    slower = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(str(file), options, ["CPUExecutionProvider"], disabled_optimizers=slower)


def _digest(file: Path) -> bytes:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest().encode()


@cache
def _announce_export() -> None:
    print("Preparing the models for this processor. That happens once.", file=sys.stderr)


def _export(
    module: nn.Module,
    example: Tensor,
    int8: bool,
    free_axes: Sequence[int],
    typical: Callable[[], NDArray[np.uint8]] | None,
) -> bytes:
    from pestvision.inference.int8 import quantise_convolutions, quantise_products
    from pestvision.inference.onnx_files import exported

    model = exported(module.eval(), example, free_axes)
    if int8 and typical:
        quantise_convolutions(model, typical())
    elif int8:
        quantise_products(model.graph)
    return model.SerializeToString()
