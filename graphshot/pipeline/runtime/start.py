"""Loading a backbone onto a device."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from PIL import Image

from graphshot.pipeline.backbones import Backbone, Runner, get_backbone
from graphshot.pipeline.backbones.registry import plug_in_code
from graphshot.pipeline.backbones.weights import locate_quantised, locate_weights
from graphshot.pipeline.images import frame_image
from graphshot.pipeline.runtime.agreement import agrees
from graphshot.pipeline.settings import Settings
from graphshot.pipeline.video.hardware import CPU_ONLY, Accelerator
from graphshot.version import __version__

log = logging.getLogger(__name__)


def start_runner(settings: Settings, device: str, half: bool) -> Runner:
    """``half`` allows 16-bit floats where they agree with float32. int8 runs on the CPU."""
    backbone = get_backbone(settings.backbone)
    if backbone.runner:
        return backbone.runner(locate_weights(settings), device)
    if device != "cpu" and settings.precision != "int8":
        from graphshot.pipeline.runtime.gpu import gpu_runner

        inputs, float16 = trial_inputs(backbone, settings), half and not backbone.exact_pixels
        if runner := gpu_runner(torch_network(settings), inputs, device, float16):
            return runner
    from graphshot.pipeline.runtime import cpu

    if settings.precision == "int8":
        return cpu.cpu_runner(cpu.read_model(locate_quantised(settings)), "int8")
    if not (half and backbone.bfloat16 and cpu.has_bfloat16()):
        return cpu.cpu_runner(openvino_model(settings), "float32")
    if backbone.bfloat16 == "products":
        if not (path := cpu.converted_path(*_identity(settings), "products")).exists():
            cpu.save_model(cpu.with_bfloat16_products(openvino_model(settings)), path)
        fast = cpu.cpu_runner(cpu.read_model(path), "bfloat16 products")
    else:
        fast = cpu.cpu_runner(openvino_model(settings), "bfloat16")
    passed = cpu.converted_path(*_identity(settings), fast.precision, cpu.processor())
    if not passed.exists():
        exact = cpu.cpu_runner(openvino_model(settings), "float32")
        inputs = trial_inputs(backbone, settings)[:1]
        if not agrees(fast.run(inputs), exact.run(inputs)):
            log.warning("Using float32 for %s, as its bfloat16 vectors differ.", backbone.name)
            return exact
        with suppress(OSError):
            passed.touch()
    return fast


def accelerator_for(runners: Sequence[Runner], half: bool) -> Accelerator:
    """With ``half``, a CUDA GPU that runs a network also helps to read the videos."""
    gpus = [r.device for r in runners if r.device and r.device.startswith("cuda")]
    if not (half and gpus):
        return CPU_ONLY
    from graphshot.pipeline.runtime.feeding import start_accelerator

    return start_accelerator(gpus[0])


def trial_inputs(backbone: Backbone, settings: Settings) -> list[np.ndarray]:
    """Two photographs, or a pan across each: noise would not stress a network as they do."""
    from sklearn.datasets import load_sample_images

    shape, inputs = backbone.input_shape(settings), []
    for photo in load_sample_images().images:
        lefts = np.linspace(0, 64, shape[0] if backbone.temporal else 1).astype(int)
        views = (Image.fromarray(photo[:, left : left + 570]) for left in lefts)
        inputs.append(np.stack([frame_image(v, backbone.framing) for v in views]).reshape(shape))
    return inputs


def torch_network(settings: Settings) -> Any:
    from graphshot.pipeline.runtime.pixels import PixelNetwork

    backbone = get_backbone(settings.backbone)
    return PixelNetwork(backbone, backbone.load(locate_weights(settings)))


def openvino_model(settings: Settings) -> Any:
    from graphshot.pipeline.runtime import cpu

    path = cpu.converted_path(*_identity(settings))
    if not path.exists():
        network, backbone = torch_network(settings), get_backbone(settings.backbone)
        log.info("Converting %s for the CPU; later runs skip this", backbone.name)
        cpu.save_model(cpu.convert(network, backbone.input_shape(settings)), path)
    return cpu.read_model(path)


def _identity(settings: Settings) -> list[object]:
    """All that a converted network depends on."""
    backbone = get_backbone(settings.backbone)
    weights, shape = (
        settings.weights or locate_weights(settings).name,
        backbone.input_shape(settings),
    )
    code = plug_in_code(backbone.name)
    return [backbone.name, weights, shape, backbone.preprocessing, __version__, *code]
