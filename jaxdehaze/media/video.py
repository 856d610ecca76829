"""Rewriting a video's frames, and keeping its sound, timing and rotation."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter
from tqdm import tqdm

from jaxdehaze.errors import InputError, require
from jaxdehaze.media.folders import VIDEO_FORMATS, suffix_of
from jaxdehaze.storage import atomic_file

_MOST_PIXELS = 8192 * 4352
# A playlist under a video's name could make FFmpeg open other files and addresses.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpegts"}
# B-frames come out a trace brighter than their neighbours, which would be flicker of our own making.
_ENCODING = {"crf": "18", "preset": "superfast", "bf": "0"}
# Without accurate rounding, the way to RGB and back darkens the picture.
_CONVERSION = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT

Rewrite = Callable[[np.ndarray], np.ndarray]
"""An upright uint8 or uint16 [H, W, 3] frame → its replacement. It gets the frames in order."""


def rewrite_video(source: Path, target: Path, rewrite: Rewrite) -> None:
    try:
        require(source.stat().st_size, "it is damaged: the file is empty")
        with (
            source.open("rb") as file,
            av.open(file, "r", container_options=_CONTAINERS) as reader,
            atomic_file(target) as out,
            av.open(out, "w", VIDEO_FORMATS[suffix_of(target)]) as writer,
        ):
            _transcode(reader, writer, rewrite)
    except (av.FFmpegError, ValueError) as error:
        reason = f"it is damaged, or not a video ({error.strerror})" if isinstance(error, av.FFmpegError) else error
        raise InputError(f"cannot dehaze {source}: {reason}") from None


def _transcode(reader: Any, writer: Any, rewrite: Rewrite) -> None:
    require(reader.streams.video, "it has no picture track")
    video = reader.streams.best("video")
    decoder = video.codec_context
    require(decoder, "its pictures are in a format that PyAV cannot decode")
    require(decoder.width * decoder.height <= _MOST_PIXELS, "its frames are larger than 8K")
    decoder.thread_type = "AUTO"
    writer.metadata.update(reader.metadata)
    encoder = _Encoder(writer, video)
    copies = {stream.index: _copy_of(stream, writer) for stream in (*reader.streams.audio, *reader.streams.subtitles)}

    waiting = []
    with tqdm(total=video.frames or None, unit="frame", leave=False, disable=None) as bar:
        for item in _frames_and_packets(reader, video):
            if isinstance(item, av.VideoFrame):
                encoder.write(item, rewrite)
                bar.update()
            elif item.stream.index in copies and item.size:
                item.stream = copies[item.stream.index]
                waiting.append(item)
            if encoder.started:  # the header needs the first frame's size and rotation
                writer.mux(waiting)
                waiting = []
    require(encoder.started, "it has no frames")
    writer.mux(encoder.stream.encode())


def _copy_of(stream: Any, writer: Any) -> Any:
    try:
        copy = writer.add_stream_from_template(stream)
    except ValueError:
        raise InputError(f"its {stream.type} track does not fit into {writer.format.name}; write .mkv") from None
    copy.metadata.update(stream.metadata)
    return copy


def _frames_and_packets(reader: Any, video: Any) -> Iterator[Any]:
    """The video's frames, decoded, among the other tracks' packets."""
    count = 0
    for packet in reader.demux():
        require(not packet.is_corrupt, "it is damaged or cut short")
        if packet.stream.index == video.index:
            count += packet.size > 0
            yield from packet.decode()
        else:
            yield packet
    require(count >= len(video.index_entries), "it is cut short")


class _Encoder:
    """H.264 with the source's time stamps, colour space, depth and display matrix."""

    def __init__(self, writer: Any, source: Any) -> None:
        self.stream = writer.add_stream("libx264", source.guessed_rate or source.average_rate, _ENCODING)
        self.stream.metadata.update(source.metadata)
        self.started = False
        self._writer, self._source = writer, source
        self._size = source.codec_context.width, source.codec_context.height  # a later change is scaled back
        self._to_rgb, self._from_rgb = VideoReformatter(), VideoReformatter()

    def write(self, frame: Any, rewrite: Rewrite) -> None:
        deep = frame.format.components[0].bits > 8
        rgb_format, turns = "rgb48le" if deep else "rgb24", round(frame.rotation / 90)
        pixels = self._to_rgb.reformat(frame, *self._size, rgb_format, interpolation=_CONVERSION).to_ndarray()
        pixels = np.ascontiguousarray(np.rot90(rewrite(np.rot90(pixels, turns)), -turns))
        if not self.started:
            self._start(frame, pixels.shape, deep)
        context = self.stream.codec_context
        result = self._from_rgb.reformat(
            av.VideoFrame.from_numpy_buffer(pixels, rgb_format),
            format=context.pix_fmt,
            dst_colorspace=context.colorspace,
            dst_color_range=context.color_range,
            interpolation=_CONVERSION,
        )
        result.pts, result.time_base, result.duration = frame.pts, self._source.time_base, frame.duration
        self._writer.mux(self.stream.encode(result))

    def _start(self, frame: Any, shape: tuple[int, ...], deep: bool) -> None:
        context = self.stream.codec_context
        context.height, context.width, _ = shape
        odd = context.height % 2 or context.width % 2  # halved colour planes need even sides
        context.pix_fmt = ("yuv444p" if odd else "yuv420p") + ("10le" if deep else "")
        context.time_base = self.stream.time_base = self._source.time_base
        context.color_primaries, context.color_trc = frame.color_primaries, frame.color_trc
        if not frame.format.is_rgb:
            context.colorspace, context.color_range = frame.colorspace, frame.color_range
        if self._source.sample_aspect_ratio:
            context.sample_aspect_ratio = self._source.sample_aspect_ratio
        context.thread_type = "AUTO"
        if matrix := frame.side_data.get("DISPLAYMATRIX"):
            self.stream.set_display_matrix(np.frombuffer(matrix, np.int32).tolist())
        self.started = True
