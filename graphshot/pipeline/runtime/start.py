"""Loading a backbone onto a device."""

import logging
from typing import Any

from graphshot.errors import GraphshotError
from graphshot.pipeline.backbones import Runner, get_backbone
from graphshot.pipeline.backbones.weights import locate_quantised, locate_weights
from graphshot.pipeline.settings import Settings
from graphshot.version import __version__

log = logging.getLogger(__name__)


def allows_half(precision: str) -> bool:
    if precision not in ("auto", "float32"):
        raise GraphshotError(f"Unknown precision {precision!r}. Choose auto or float32.")
    return precision == "auto"


def start_runner(settings: Settings, device: str, half: bool) -> Runner:
    """``half`` allows 16-bit floats where they agree with float32. int8 runs on the CPU."""
    backbone = get_backbone(settings.backbone)
    if backbone.runner:
        return backbone.runner(locate_weights(settings), device)
    if device != "cpu" and settings.precision != "int8":
        from graphshot.pipeline.runtime.cuda import cuda_runner

        return cuda_runner(torch_network(settings), backbone.input_shape(settings), device, half)
    from graphshot.pipeline.runtime import cpu

    if settings.precision == "int8":
        return cpu.cpu_runner(cpu.read_model(locate_quantised(settings)), bfloat16=False)
    return cpu.cpu_runner(openvino_model(settings), bfloat16=half and backbone.bfloat16)


def torch_network(settings: Settings) -> Any:
    from graphshot.pipeline.runtime.pixels import PixelNetwork

    backbone = get_backbone(settings.backbone)
    return PixelNetwork(backbone, backbone.load(locate_weights(settings)))


def openvino_model(settings: Settings) -> Any:
    from graphshot.pipeline.runtime import cpu

    backbone = get_backbone(settings.backbone)
    shape = backbone.input_shape(settings)
    weights = settings.weights or locate_weights(settings).name
    path = cpu.converted_path(backbone.name, weights, shape, backbone.preprocessing, __version__)
    if not path.exists():
        network = torch_network(settings)
        log.info("Converting %s for the CPU; later runs skip this", backbone.name)
        cpu.save_model(cpu.convert(network, shape), path)
    return cpu.read_model(path)
