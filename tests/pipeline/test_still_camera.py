import numpy as np
import pytest
import torch

import graphshot
from graphshot.api.portable import export_model
from graphshot.pipeline import steps
from graphshot.pipeline.networks.flow import GRID, describe_flow
from graphshot.pipeline.networks.mover import follow
from graphshot.pipeline.video.survey import survey
from tests.support import media


def room(side):
    tiles = np.random.default_rng(0).integers(100, 200, (side // 8, side // 8, 1), np.uint8)
    return tiles.repeat(8, 0).repeat(8, 1).repeat(3, 2)


def walk(side, lefts, top, width, height):
    frames = np.stack([room(side)] * len(lefts))
    for frame, left in zip(frames, lefts, strict=True):
        frame[top : top + height, left : left + width] = 0
    return frames


def pixels(frames):
    return torch.tensor(np.array(frames)).movedim(-1, 1)[None] / 127.5 - 1


def test_the_crop_follows_the_mover_and_not_the_clock():
    lefts = np.arange(100, 340, 30)
    frames = walk(448, lefts, 200, 40, 120)
    frames[::2, 4:14, 430:440] = 255
    x, y, size = (448 * part[0].numpy() for part in follow(pixels(frames)))
    np.testing.assert_allclose(x, lefts + 20, atol=12)
    assert (size < 120).all() and (y - size / 2 < 200).all() and (y + size / 2 > 250).all()


def test_grain_alone_leaves_the_whole_picture():
    grain = np.random.default_rng(0).normal(0, 4, (8, 448, 448, 3))
    assert (follow(pixels((room(448) + grain).astype(np.uint8)))[2] == 1).all()


def test_flow_tells_a_walk_from_the_walk_back():
    frames = walk(64, range(10, 42), 20, 12, 20)
    for clip, way in ((frames, 0), (frames[::-1], 1)):
        ways = describe_flow(pixels(clip))[0, :, : 4 * GRID**2].reshape(32, 4, -1).sum((0, 2))
        assert ways.argmax() == way


def test_a_clips_steps_unfold_as_they_were():
    frames = torch.rand(3, 4, 5)
    times = np.array([[0.0, 2], [2, 4], [3, 5]])
    unfolded, seconds = steps.unfold("mover", steps.fold(frames).numpy(), times)
    np.testing.assert_allclose(unfolded, frames.flatten(0, 1), atol=1e-5)
    assert seconds[:5].tolist() == [0.25, 0.75, 1.25, 1.75, 2.25]


@pytest.mark.parametrize("at", [10, 40, 70])
def test_a_brief_action_counts_wherever_it_is_in_a_long_video(at):
    frames = torch.tensor([1.0, 0]).repeat(80, 1)
    frames[at : at + 2] = torch.tensor([0, 1.0])
    clips, times = steps.fold(frames.reshape(20, 4, 2)).numpy(), np.arange(20)[:, None] + [0, 1]
    waiting, acting = steps.summarise(clips, times.astype(float))[:2]
    assert acting > 0.8 and waiting < 0


def test_a_fixed_view_is_a_still_camera_and_a_slow_pan_is_not(tmp_path):
    walking = walk(160, range(10, 110, 4), 50, 20, 60)
    fixed = media.write_video(tmp_path / "fixed.mp4", walking)
    panning = [np.roll(frame, n, axis=1) for n, frame in enumerate(walking)]
    (broken := tmp_path / "broken.mp4").write_bytes(b"not a video")
    assert survey([broken, fixed]).still
    assert not survey([media.write_video(tmp_path / "panning.mp4", panning)]).still
    assert survey([media.write_video(tmp_path / "empty.mp4", [room(160)] * 25)]).still
    assert not survey([broken]).still


def test_real_cameras_are_told_apart(sample_data):
    assert survey(sorted(sample_data.glob("videos/ceiling/videos/*.mp4"))) == (True, True)
    assert survey(sorted(sample_data.glob("ucf101/UCF-101/*/*.avi"))) == (False, False)


def test_a_real_fall_gets_the_same_vector_from_the_store_and_the_encoder(sample_data, workdir):
    (workdir / "videos").mkdir()
    (video := workdir / "videos/fall.mp4").symlink_to(
        sample_data / "videos/falls/videos/subject1_fall_15.mp4"
    )
    assert graphshot.extract("videos").feature_set == "videos-mover+motion+siglip"
    stored = graphshot.load_features()
    encoded = graphshot.Encoder(stored.settings).encode(video)
    np.testing.assert_allclose(encoded, stored.vectors, atol=0.02)


def test_an_exported_model_summarises_a_video_as_predict_does(workdir):
    import onnxruntime

    walks = {top: walk(64, np.arange(150) // 3, top, 12, 20) for top in range(4, 40, 9)}
    for top, frames in walks.items():
        media.write_video(workdir / f"walks/a/{top}.mp4", frames)
        media.write_video(workdir / f"walks/b/{top}.mp4", frames[::-1])
    graphshot.extract("walks", backbone="motion")
    model = graphshot.train(method="ridge").classifier
    session = onnxruntime.InferenceSession(export_model(model, "model.onnx"))
    for frames in (walks[4], walks[13][:40:-1], walks[22][:30]):
        expected = model.probabilities(graphshot.Encoder("motion").encode(frames))
        found = session.run(None, {"clips": np.array([frames, frames])})[0]
        np.testing.assert_allclose(found, expected.repeat(2, axis=0), atol=0.01)
