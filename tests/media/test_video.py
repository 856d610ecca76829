from fractions import Fraction

import numpy as np
import pytest

import jaxdehaze
from jaxdehaze.inference.files import dehaze_file
from jaxdehaze.inference.plan import Job
from tests.helpers import hazy_photo, normal

av = pytest.importorskip("av")


def write_video(path, frames, times=None, rotation=0):
    with av.open(path, "w") as container:
        video, audio = container.add_stream("libx264", 25, {"crf": "10"}), container.add_stream("aac", 8000)
        video.codec_context.height, video.codec_context.width, _ = frames[0].shape
        video.codec_context.time_base = Fraction(1, 1000)
        video.set_display_rotation(rotation)
        for pixels, time in zip(frames, times or range(0, 40 * len(frames), 40), strict=True):
            frame = av.VideoFrame.from_ndarray(pixels.clip(0, 255).astype(np.uint8), "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(video.encode(frame))
        sound = av.AudioFrame.from_ndarray(np.sin(np.arange(4096, dtype="f"))[None] / 2, "fltp", "mono")
        sound.sample_rate, sound.pts = 8000, 0
        container.mux([*video.encode(), *audio.encode(sound), *audio.encode()])
    return path


def read_video(path):
    with av.open(path) as container:
        frames = list(container.decode(video=0))
    with av.open(path) as container:
        sound = [bytes(packet) for packet in container.demux(audio=0)]
    return np.array([frame.to_ndarray(format="rgb24") for frame in frames], float), frames, sound


def dehazed(source, model="photo", strength=1.0):
    target = source.with_stem("out")
    dehaze_file(jaxdehaze.load(model), Job(source, target), strength)
    return read_video(target)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_sound_timing_and_rotation_are_kept(tmp_path, suffix):
    source = write_video(tmp_path / f"in{suffix}", [hazy_photo()] * 5, times=[0, 40, 80, 200, 240], rotation=90)
    (pixels, frames, sound), (new_pixels, new_frames, new_sound) = read_video(source), dehazed(source, "none")
    assert new_sound == sound
    assert [frame.time for frame in new_frames] == pytest.approx([frame.time for frame in frames], abs=1e-3)
    assert new_frames[0].rotation == frames[0].rotation == 90
    assert abs(np.mean(new_pixels - pixels)) < 0.5


def flicker(frames):
    return frames.mean(axis=(1, 2, 3)).std() / frames.std(axis=(1, 2, 3)).mean()


@pytest.mark.parametrize("model", ["photo", "dcp"])
def test_a_still_noisy_scene_does_not_flicker(tmp_path, model):
    scene = hazy_photo(size=(320, 240))
    source = write_video(tmp_path / "in.mp4", list(scene + 4 * normal(30, *scene.shape)))
    assert flicker(dehazed(source, model)[0]) <= 1.2 * flicker(read_video(source)[0])


def test_the_first_frame_after_a_cut_is_done_as_if_it_stood_alone(tmp_path):
    second = hazy_photo(2)
    after_cut = dehazed(write_video(tmp_path / "in.mp4", [hazy_photo(4)] * 5 + [second] * 3))[0][5]
    alone = dehazed(write_video(tmp_path / "in.mkv", [second] * 3))[0][0]
    assert np.abs(after_cut.mean(axis=(0, 1)) - alone.mean(axis=(0, 1))).max() < 2


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_video_is_named_and_leaves_no_output(tmp_path, kept):
    source = write_video(tmp_path / "in.mp4", [hazy_photo()] * 3)
    source.write_bytes(source.read_bytes()[: int(kept * source.stat().st_size)])
    with pytest.raises(jaxdehaze.InputError, match=r"in\.mp4: it is damaged"):
        dehazed(source, "none")
    assert list(tmp_path.iterdir()) == [source]
