"""I3D on a GPU, with only PyTorch and NumPy installed: ``python -m benchmarks.gpu_network``.

It times the way from decoded frames to features, with seeded weights. With everything installed,
``benchmarks/gpu.py`` times the whole command.
"""

import sys

import numpy as np
import torch

from benchmarks.measure import compare, require, timed
from graphshot.pipeline.backbones import get_backbone
from graphshot.pipeline.networks.i3d import InceptionI3D
from graphshot.pipeline.runtime.gpu import gpu_runner
from graphshot.pipeline.runtime.pixels import PixelNetwork
from graphshot.pipeline.runtime.runner import Batcher


def main(device: str = "cuda:0", count: str = "256") -> None:
    if device != "cpu" and not torch.cuda.is_available():
        raise SystemExit("This benchmark needs a CUDA GPU.")
    torch.manual_seed(0)
    network = InceptionI3D().eval().to(device)
    for weight in network.parameters():
        if weight.dim() == 5:
            torch.nn.init.kaiming_normal_(weight)
    distinct = np.random.default_rng(0).integers(0, 256, (8, 64, 224, 224, 3), np.uint8)
    clips = [distinct[n % 8] // (1 + n % 8) for n in range(int(count))]

    @torch.inference_mode()
    def plain() -> torch.Tensor:
        inputs = (torch.from_numpy(clip).permute(3, 0, 1, 2).float()[None] for clip in clips)
        return torch.cat([network(pixels.to(device) / 127.5 - 1).cpu() for pixels in inputs])

    plain_seconds, expected = timed(plain, repeats=2)
    pixels = PixelNetwork(get_backbone("i3d"), network)
    runner = gpu_runner(pixels.cpu(), clips[:2], device, half=device != "cpu")
    require(runner is not None, "no precision on this device matches the CPU")
    batcher = Batcher(runner)
    seconds, ours = timed(lambda: [f.result() for f in [*map(batcher.submit, clips)]], repeats=2)
    cosine = torch.cosine_similarity(torch.tensor(np.stack(ours)), expected).min().item()
    require(cosine >= 0.999, f"cosine {cosine}")
    work = f"I3D on {device} in {runner.precision}, {len(clips) / seconds:.1f} clips a second"
    compare(work, "float32, one clip at a time", plain_seconds, seconds, f"cosine {cosine:.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
