"""Running a network on the CPU through OpenVINO. Once converted, it needs no torch."""

import hashlib
import os
import threading
import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from graphshot.pipeline.atomic import replacing
from graphshot.pipeline.backbones import Runner
from graphshot.pipeline.cache import cache_folder

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # OpenVINO and NNCF read this as they are imported.

import openvino as ov

HINTS = {"bfloat16": "bf16", "bfloat16 products": "dynamic"}  # dynamic keeps the model's own types.


@cache
def _core() -> ov.Core:
    """Never freed: after another thread frees a core, a signal such as Ctrl-C can crash Python."""
    return ov.Core()


def converted_path(*identity: object) -> Path:
    """Where the conversion of the network with this identity is cached."""
    digest = hashlib.sha256(repr((identity, ov.__version__)).encode()).hexdigest()
    return cache_folder("openvino") / digest[:32]


def convert(network: Any, shape: tuple[int, ...]) -> ov.Model:
    """Trace a torch module for single inputs, so a vector never depends on its batch."""
    import torch

    example = torch.zeros((1, *shape), dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        traced = torch.jit.trace(network, example, check_trace=False)
        return ov.convert_model(traced, example_input=example, input=[example.shape])


def with_bfloat16_products(model: ov.Model) -> ov.Model:
    """Multiply by the weights in bfloat16, and leave the sums between layers in float32."""
    from openvino import opset13 as ops
    from openvino.passes import ConstantFolding

    for node in model.get_ordered_ops():
        sources = [value.get_node().get_type_name() for value in node.input_values()]
        if node.get_type_name() == "MatMul" and sources[1] == "Constant":
            left, right = (ops.convert(value, ov.Type.bf16) for value in node.input_values())
            product = ops.matmul(left, right, **node.get_attributes())
            node.output(0).replace(ops.convert(product, ov.Type.f32).output(0))
    ConstantFolding().run_on_model(model)
    return model


def save_model(model: ov.Model, path: Path) -> None:
    """One file, so that it can be hashed and moved whole: the XML, a zero byte, the weights."""
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as folder, replacing(path) as temporary:
        ov.save_model(model, Path(folder, "model.xml"), compress_to_fp16=False)
        xml = Path(folder, "model.xml").read_bytes()
        with temporary.open("wb") as file, Path(folder, "model.bin").open("rb") as weights:
            file.write(xml.ljust(_weights_offset(xml), b"\0"))
            shutil.copyfileobj(weights, file)


def read_model(path: Path) -> ov.Model:
    return _core().read_model(*_mapped(path))


@cache  # Models point into the weights without owning them.
def _mapped(path: Path) -> tuple[bytes, ov.Tensor]:
    data = np.memmap(path, dtype=np.uint8, mode="c")
    xml = data[: data.base.find(b"\0")].tobytes()  # type: ignore[union-attr]
    return xml, ov.Tensor(data[_weights_offset(xml) :], shared_memory=True)


def _weights_offset(xml: bytes) -> int:
    return (len(xml) // 4096 + 1) * 4096


def processor() -> str:
    return _core().get_property("CPU", "FULL_DEVICE_NAME").strip()


def has_bfloat16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def cpu_runner(model: ov.Model, precision: str) -> Runner:
    @cache
    def compiled(hint: str) -> ov.CompiledModel:
        config = {
            "INFERENCE_PRECISION_HINT": HINTS.get(precision, "f32"),
            "PERFORMANCE_HINT": hint,
            "ENABLE_CPU_PINNING": False,  # Decoding shares these cores.
        }
        return _core().compile_model(model, "CPU", config)

    thread, turn = threading.local(), threading.Lock()

    def run(samples: list[np.ndarray]) -> np.ndarray:
        if not hasattr(thread, "request"):
            thread.request = compiled("THROUGHPUT").create_infer_request()
        return thread.request.infer(samples[0][None], share_inputs=True)[0]

    def run_alone(samples: list[np.ndarray]) -> np.ndarray:
        with turn:  # Compiled on first use, so that extraction does not pay for it.
            return compiled("LATENCY")(samples[0][None], share_inputs=True)[0]

    streams = compiled("THROUGHPUT").get_property("OPTIMAL_NUMBER_OF_INFER_REQUESTS")
    return Runner(run, 1, streams, run_alone if streams > 1 else None, "cpu", precision)
