"""Read a video: choose key frames, follow each word through them, and combine its readings."""
