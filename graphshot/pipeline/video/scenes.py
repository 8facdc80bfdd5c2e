"""Drawn clips of a few simple scenes, for the demo."""

import math
import random
from collections.abc import Callable
from pathlib import Path

import av
from PIL import Image, ImageDraw

from graphshot.pipeline.atomic import replacing

WIDTH, HEIGHT, FPS, FRAMES = 320, 240, 25, 50
Scene = Callable[[ImageDraw.ImageDraw, random.Random, float], None]
"""Draws the moment ``t`` in [0, 1). The generator starts alike in each frame of a clip."""


def _colour(chance: random.Random, low: int, high: int) -> tuple[int, ...]:
    return tuple(chance.randint(low, high) for _ in range(3))


def _ball(draw: ImageDraw.ImageDraw, chance: random.Random, t: float) -> None:
    draw.rectangle((0, 0, WIDTH, HEIGHT), _colour(chance, 190, 255))
    draw.rectangle((0, 200, WIDTH, HEIGHT), _colour(chance, 60, 130))
    radius = chance.randint(18, 32)
    height = 130 * abs(math.sin(chance.uniform(5, 9) * t))
    draw.circle(
        (chance.randint(70, 130) + 120 * t, 200 - radius - height), radius, _colour(chance, 0, 220)
    )


def _snow(draw: ImageDraw.ImageDraw, chance: random.Random, t: float) -> None:
    draw.rectangle((0, 0, WIDTH, HEIGHT), _colour(chance, 20, 70))
    draw.ellipse((-100, chance.randint(190, 215), WIDTH + 100, 320), "white")
    for _ in range(chance.randint(90, 200)):
        fallen = (chance.uniform(0, HEIGHT) + chance.uniform(60, 140) * t) % HEIGHT
        draw.circle((chance.uniform(0, WIDTH), fallen), chance.uniform(1, 3), "white")


def _fireworks(draw: ImageDraw.ImageDraw, chance: random.Random, t: float) -> None:
    for _ in range(chance.randint(2, 4)):
        x, y, colour = chance.randint(70, 250), chance.randint(50, 170), _colour(chance, 90, 255)
        reach = 15 + 70 * ((t + chance.random()) % 1)
        for _ in range(60):
            angle, length = chance.uniform(0, math.tau), reach * chance.uniform(0.5, 1)
            dx, dy = length * math.cos(angle), length * math.sin(angle)
            draw.line((x + dx / 2, y + dy / 2, x + dx, y + dy), colour)


def _clock(draw: ImageDraw.ImageDraw, chance: random.Random, t: float) -> None:
    draw.rectangle((0, 0, WIDTH, HEIGHT), _colour(chance, 90, 230))
    x, y, radius = chance.randint(130, 190), chance.randint(105, 135), chance.randint(70, 100)
    draw.circle((x, y), radius, "white", "black", width=5)

    def at(turns: float, share: float) -> tuple[float, float]:
        angle = math.tau * turns
        return x + share * radius * math.sin(angle), y - share * radius * math.cos(angle)

    for hour in range(1, 13):
        draw.text(at(hour / 12, 0.8), str(hour), "black", anchor="mm", font_size=radius / 5)
    draw.line([at(chance.random() + t / 12, 0.4), (x, y), at(chance.random() + t, 0.7)], "black", 4)


def _sunset(draw: ImageDraw.ImageDraw, chance: random.Random, t: float) -> None:
    horizon, warmth = chance.randint(140, 180), chance.uniform(0.6, 1)
    for y in range(horizon):
        draw.line((0, y, WIDTH, y), (150 + y // 2, int(40 + warmth * y * 0.7), 110 - y // 2))
    draw.circle((chance.randint(100, 220), horizon - 50 + 55 * t), chance.randint(18, 32), "gold")
    draw.rectangle((0, horizon, WIDTH, HEIGHT), (20, chance.randint(30, 60), 90))


def _car(draw: ImageDraw.ImageDraw, chance: random.Random, t: float) -> None:
    draw.rectangle((0, 0, WIDTH, HEIGHT), (chance.randint(130, 200), 210, 250))
    draw.rectangle((0, 165, WIDTH, HEIGHT), "dimgray")
    for x in range(0, WIDTH, 60):
        draw.line((x, 215, x + 30, 215), "white", 4)
    x, colour = chance.randint(0, 50) + round(140 * t), _colour(chance, 0, 230)
    draw.rounded_rectangle((x + 28, 118, x + 98, 160), 14, "lightcyan", colour, width=5)
    draw.rounded_rectangle((x, 145, x + 130, 180), 10, colour)
    for wheel in (28, 102):
        draw.circle((x + wheel, 182), 14, "silver", "black", width=7)


SCENES: dict[str, Scene] = {
    "bouncing ball": _ball,
    "falling snow": _snow,
    "fireworks": _fireworks,
    "ticking clock": _clock,
    "sunset": _sunset,
    "driving car": _car,
}


def draw_clip(scene: str, seed: int, path: Path) -> None:
    with replacing(path) as temporary, av.open(temporary, "w") as container:
        stream = container.add_stream("h264", FPS, width=WIDTH, height=HEIGHT)
        for frame in range(FRAMES):
            image = Image.new("RGB", (WIDTH, HEIGHT))
            SCENES[scene](ImageDraw.Draw(image), random.Random(f"{scene} {seed}"), frame / FRAMES)
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
