"""From deep, transparent or HDR pixels to the 8-bit RGB that a screen shows."""

from functools import cache

import numpy as np
from PIL import Image

PQ, HLG = 16, 18  # The transfer characteristics of ITU-T H.273.
WHITE_NITS = 203  # HDR's reference white, from ITU-R BT.2408.
KNEE = 0.8  # Light above this share of white is compressed, so that highlights keep their detail.
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
SENSOR_BITS = (8, 10, 12, 14)
SAMPLED_VALUES = 250_000


def from_bands(bands: np.ndarray, alpha: bool) -> Image.Image:
    """Height, width and bands of any type. The first three are the colours; fewer are grey."""
    colours = to_eight_bits(bands[..., :3] if bands.shape[2] >= 3 else bands[..., 0])
    image = Image.fromarray(colours)
    if alpha and (opacity := np.nan_to_num(bands[..., -1]).clip(0)).any():
        image.putalpha(Image.fromarray((opacity / opacity.max() * 255).round().astype(np.uint8)))
    return image


def to_eight_bits(values: np.ndarray) -> np.ndarray:
    """Numbers of any type and range as uint8, with their contrast kept. NaN is black."""
    if values.dtype == np.uint8:
        return values
    black, white = _display_range(values)
    with np.errstate(all="ignore"):
        levels = (values.astype(np.result_type(values, np.float32)) - black) * (
            255 / (white - black)
        )
    return np.nan_to_num(levels, copy=False).clip(0, 255).round().astype(np.uint8)


def _display_range(values: np.ndarray) -> tuple[float, float]:
    """The type's own range if the picture uses it, else a sensor's, else the picture's."""
    nominal = 1 if values.dtype.kind in "fb" else 65535
    step = int((values.size / SAMPLED_VALUES) ** 0.5) or 1
    sample = values[::step, ::step].astype(np.float64)
    sample = sample[np.isfinite(sample)]
    if not sample.size:
        return 0, nominal
    least, most = float(sample.min()), float(sample.max())
    top, levels = max(nominal, most), sample * (255 / nominal)
    widened = least >= 0 and most <= nominal and np.allclose(levels, levels.round(), atol=0)
    if widened or least == most:  # An 8-bit picture in a wider type, or a blank one.
        return 0, top
    # Hot pixels and "no data" values must not set the range.
    inner = sample[(sample > least) & (sample < most)]
    low, high = np.percentile(inner, [0.1, 99.9]).tolist() if inner.size else (least, most)
    if low == high:
        low, high = least, most
    if low >= -top / 50 and high - low >= top / 4:
        return 0, top
    full = next((2**bits - 1 for bits in SENSOR_BITS if high < 2**bits), np.inf)
    return (0, full) if low >= 0 and high - low >= full / 2 else (low, high)


def flatten(image: Image.Image) -> Image.Image:
    """An RGBA picture as RGB: over white, unless it would vanish there."""
    ground = Image.new("RGBA", image.size, _choose_ground(image))
    return Image.alpha_composite(ground, image).convert("RGB")


def _choose_ground(image: Image.Image) -> str:
    size = min(image.width, 512), min(image.height, 512)
    pixels = np.asarray(image.resize(size, Image.Resampling.NEAREST))
    (red, green, blue), alpha = pixels.transpose(2, 0, 1)[:3], pixels[..., 3]
    ink = alpha > alpha.max() // 2
    if not 0 < ink.mean() < 0.9:
        return "white"
    around = np.pad(ink, 1, mode="edge")
    outline = ink & ~(around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:])
    light = np.minimum(np.minimum(red, green), blue) > 200
    if min(light[ink].mean(), light[outline].mean()) < 0.25:
        return "white"
    dark = np.maximum(np.maximum(red, green), blue) < 55
    return "grey" if dark[outline].mean() > 0.1 else "black"


def tone_map(signal: np.ndarray, transfer: int) -> np.ndarray:
    """Uint16 BT.2020 RGB in PQ or HLG as uint8 BT.709."""
    light = _light(transfer)[signal]
    if transfer == HLG:  # The system gamma of a 1,000-nit screen.
        luminance = light @ np.array([0.2627, 0.678, 0.0593], np.float32)
        light *= luminance[..., None] ** 0.2 * (1000 / WHITE_NITS)
    light = (light @ BT2020_TO_BT709.T).clip(0)
    excess = (light - KNEE).clip(0)
    light += excess / (1 + excess / (1 - KNEE)) - excess
    return np.asarray(255 * light ** (1 / 2.4) + 0.5, np.uint8)


@cache
def _light(transfer: int) -> np.ndarray:
    """The linear light of each 16-bit code, by ITU-R BT.2100."""
    code = np.linspace(0, 1, 65536)
    if transfer == HLG:
        upper = (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(code <= 0.5, code**2 / 3, upper).astype(np.float32)
    root = code ** (1 / 78.84375)
    share = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return np.asarray(share * 10_000 / WHITE_NITS, np.float32)
