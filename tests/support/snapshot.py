"""Compares text with a stored copy. UPDATE_SNAPSHOTS=1 stores the text instead."""

import os


def is_updating():
    return bool(os.environ.get("UPDATE_SNAPSHOTS"))


def assert_matches(path, text):
    if is_updating():
        path.write_text(text, encoding="utf-8")
    expected = path.read_text(encoding="utf-8")
    assert text == expected, f"{path.name} has:\n{expected}\nbut the text is now:\n{text}"
