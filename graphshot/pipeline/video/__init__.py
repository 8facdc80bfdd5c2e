"""Decoding: from a video file to the frames of its clips."""
