"""A font of one blank glyph, which stands for every character of any script."""

import struct

from textkit.outputs.pdf.objects import Objects

EM = 1000
WIDTH, ASCENT, DESCENT = 500, 800, -200


class BlankFont:
    """Gives each character, at each width, a code. Readers get it back from `ToUnicode`."""

    def __init__(self, objects: Objects) -> None:
        self._objects, self._codes = objects, dict[tuple[str, int], int]()
        self.reference = objects.reserve()

    def encode(self, text: str, width: int = WIDTH) -> str:
        codes = (self._codes.setdefault((char, width), len(self._codes) + 1) for char in text)
        return f"<{''.join(f'{code:04x}' for code in codes)}>"

    def write(self) -> None:
        add, add_stream, program = self._objects.add, self._objects.add_stream, _true_type()
        descriptor = add(
            "<< /Type /FontDescriptor /FontName /TextkitBlank /Flags 5 /ItalicAngle 0 /StemV 80 "
            f"/FontBBox [0 {DESCENT} {WIDTH} {ASCENT}] /Ascent {ASCENT} /Descent {DESCENT} "
            f"/CapHeight {ASCENT} /FontFile2 {add_stream(program, f'/Length1 {len(program)}')} >>"
        )
        glyphs = add_stream(b"\0\0" + b"\0\1" * len(self._codes))
        font = add(
            f"<< /Type /Font /Subtype /CIDFontType2 /BaseFont /TextkitBlank /DW {WIDTH} "
            f"/W [1 [{' '.join(str(width) for _, width in self._codes)}]] "
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> "
            f"/FontDescriptor {descriptor} /CIDToGIDMap {glyphs} >>"
        )
        add(
            "<< /Type /Font /Subtype /Type0 /BaseFont /TextkitBlank /Encoding /Identity-H "
            f"/DescendantFonts [{font}] /ToUnicode {add_stream(self._to_unicode())} >>",
            self.reference,
        )

    def _to_unicode(self) -> bytes:
        pairs = [f"<{n:04x}> <{c.encode('utf-16-be').hex()}>" for (c, _), n in self._codes.items()]
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <ffff> endcodespacerange",
        ]
        for start in range(0, len(pairs), 100):  # the most that one section may have
            section = pairs[start : start + 100]
            lines += [f"{len(section)} beginbfchar", *section, "endbfchar"]
        lines.append("endcmap CMapName currentdict /CMap defineresource pop end end")
        return "\n".join(lines).encode()


def _true_type() -> bytes:
    """The tables that a PDF's TrueType font needs, for `.notdef` and the blank glyph.

    That glyph is two lone points at opposite corners: it has no ink, but readers that take a
    selection's box from the outline find one.
    """
    box = struct.pack(">4h", 0, DESCENT, WIDTH, ASCENT)
    points = struct.pack(">3H2B4h", 0, 1, 0, 1, 1, 0, WIDTH, DESCENT, ASCENT - DESCENT)
    glyph = struct.pack(">h", 2) + box + points + b"\0\0"
    head = struct.pack(">4I2H16x", 0x10000, 0x10000, 0, 0x5F0F3CF5, 3, EM)
    tables = {
        b"glyf": glyph,
        b"head": head + box + struct.pack(">5h", 0, 8, 2, 0, 0),
        b"hhea": struct.pack(">I8h14xH", 0x10000, ASCENT, DESCENT, 0, WIDTH, 0, 0, WIDTH, 1, 2),
        b"hmtx": struct.pack(">4h", WIDTH, 0, WIDTH, 0),
        b"loca": struct.pack(">3H", 0, 0, len(glyph) // 2),
        b"maxp": struct.pack(">I6H16x", 0x10000, 2, 2, 2, 0, 0, 1),
    }
    index, content = struct.pack(">I4H", 0x10000, len(tables), 64, 2, 32), b""
    for tag, table in tables.items():
        padded = table + bytes(-len(table) % 4)
        checksum = sum(struct.unpack(f">{len(padded) // 4}I", padded)) % 2**32
        index += struct.pack(
            ">4s3I", tag, checksum, 12 + 16 * len(tables) + len(content), len(table)
        )
        content += padded
    return index + content
