"""Pieces of HTML and XML, in which recognised text stays text."""

import base64
import io
import re
from html import escape

from PIL import Image

# Control characters, and the stand-ins for a file name's undecodable bytes.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
TAIL = "</body>\n</html>\n"


def head(title: str, style: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f"<title>{text(title)}</title>\n<style>\n{style}\n</style>\n</head>\n<body>\n"
    )


def xml_safe(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def text(value: str) -> str:
    return escape(xml_safe(value))


def data_url(picture: Image.Image, longest: int = 2400) -> str:
    """The pixels alone: a photo's EXIF block may say where it was taken."""
    file = io.BytesIO()
    shrink = (picture.width * picture.height) ** 0.5 / longest
    picture.thumbnail((min(65000, round(max(picture.size) / max(shrink, 1))),) * 2)
    picture.save(file, "JPEG", quality=88)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
