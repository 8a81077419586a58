import base64
import contextlib
import csv
import datetime
import json

import lmdb
import numpy as np
import pytest
from helpers import crop, photo_set, sign, word_set
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from PIL import Image

from textkit import LabelError, geometry
from textkit.data.convert import convert
from textkit.data.formats import Columns, open_labels

AWKWARD = [
    "100,000",
    "007",
    "NA",
    '"OPEN"',
    "New York",
    "1,234,567",
    "a;b",
    "=1+1",
    "Grüße",
    "1.50",
]
BOX = [[10, 20], [110, 20], [110, 50], [10, 50]]
FLAT = "10,20,110,20,110,50,10,50"
NAMES = [f"my pic {index}.PNG" for index in range(len(AWKWARD))]


@pytest.fixture
def folder(tmp_path):
    for name in NAMES:
        crop("x").save(tmp_path / name, "PNG")
    return tmp_path


def texts(path, **columns):
    return [word.text for word in open_labels(path, Columns(**columns)).words()]


def save(path, lines, encoding="utf-8-sig"):
    """As Windows would: with a byte-order mark, CRLF and blank rows."""
    path.write_bytes("\r\n\r\n".join([*lines, ""]).encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("header", [[], ["filename\ttext"]])
@pytest.mark.parametrize("gap", ["\t", " "])
def test_word_lists(folder, encoding, header, gap):
    save(folder / "gt.txt", [*header, *map(gap.join, zip(NAMES, AWKWARD, strict=True))], encoding)
    assert texts(folder) == AWKWARD


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "header", [[], [["Bild", "Kennzeichen"]], [["Plates"], [], ["file", "text"]]]
)
def test_csv(folder, delimiter, header):
    with (folder / "a.CSV").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [*header, *zip(NAMES, AWKWARD, strict=True), ["", ""]]
        csv.writer(file, delimiter=delimiter).writerows(rows)
    assert texts(folder / "a.CSV") == AWKWARD


def test_csv_typed_by_hand(folder):
    path = save(folder / "a.csv", ["image,text", f"{NAMES[0]},100,000", f"{NAMES[1]}, New York"])
    assert texts(path) == ["100,000", "New York"]


def test_columns_must_be_named_where_they_are_ambiguous(folder):
    path = save(folder / "a.csv", ["who,reading,shot", f"me,42,{NAMES[0]}"])
    with pytest.raises(LabelError, match=r"text_column.*who, reading, shot"):
        texts(path)
    assert texts(path, text="Reading") == ["42"]


def test_xlsx_cells_load_as_they_are_shown(folder):
    book = Workbook()
    for row in [("Image", "Label"), *zip(NAMES, ["007", 42, 7, 100000, 1.5, 0], strict=False)]:
        book.active.append(row)
    for cell, style in {"B4": "000", "B5": "#,##0", "B6": "0.00"}.items():
        book.active[cell].number_format = style
    book.save(folder / "a.xlsx")
    assert texts(folder / "a.xlsx") == ["007", "42", "007", "100,000", "1.50", "0"]
    book.active["B3"] = datetime.date(2024, 1, 2)
    book.save(folder / "a.xlsx")
    with pytest.raises(LabelError, match=r"a.xlsx:3: .* not stored as text"):
        texts(folder / "a.xlsx")


def test_json_lines(folder):
    lines = [json.dumps({"filename": n, "text": t}) for n, t in zip(NAMES, AWKWARD, strict=True)]
    lines[-1] = lines[-1].replace('"1.50"', "1.50")
    assert texts(save(folder / "a.jsonl", lines)) == AWKWARD


def photo_labels(kind):
    """A label file's name and lines, for all the awkward texts in one box of a.png."""
    flat = [value for point in BOX for value in point]
    documents = {
        "mmocr": {
            "data_list": [
                {"img_path": "a.png", "instances": [{"polygon": flat, "text": t} for t in AWKWARD]}
            ]
        },
        "coco": {
            "images": [{"id": 5, "file_name": "a.png"}],
            "annotations": [{"image_id": 5, "bbox": [10, 20, 100, 30], "text": t} for t in AWKWARD],
        },
        "labelme": {
            "imagePath": "a.png",
            "shapes": [{"label": text, "points": BOX[2:] + BOX[:2]} for text in AWKWARD],
        },
    }
    if kind in documents:
        return "a.json", json.dumps(documents[kind], indent=1).split("\n")
    if kind == "paddleocr":
        words = [{"transcription": text, "points": BOX[::-1]} for text in AWKWARD]
        return "Label.txt", [f"a.png\t{json.dumps(words)}"]
    arrays = "x: [[ 10 110 110  10]], y: [[20 20 50 50]], ornt: [u'h'], transcriptions: [u'{}']"
    name, line = {
        "icdar2015": ("gt_a.txt", FLAT + ",{}"),
        "mtwi": ("a.txt", "10.0,20.0,10.0,50.0,110.0,50.0,110.0,20.0,{}"),
        "icdar_mlt": ("gt_a.txt", FLAT + ",Latin,{}"),
        "icdar2013": ("gt_a.txt", '10, 20, 110, 50, "{}"'),
        "total_text": ("poly_gt_a.txt", arrays),
    }[kind]
    return name, [line.format(text) for text in AWKWARD]


PHOTO_FORMATS = {"icdar2015": False, "mtwi": False, "icdar_mlt": False, "icdar2013": False}
PHOTO_FORMATS |= {"total_text": False, "mmocr": False, "coco": False}
PHOTO_FORMATS |= {"paddleocr": True, "labelme": True}


@pytest.mark.parametrize(("kind", "after_rotation"), PHOTO_FORMATS.items())
def test_photo_formats_and_their_round_trips(tmp_path, kind, after_rotation):
    (source := tmp_path / "in").mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    sign().save(source / "a.png", exif=exif)
    name, lines = photo_labels(kind)
    save(source / name, lines)
    for target in ("icdar", "paddleocr"):
        convert(open_labels(source), tmp_path / target, target)
    for path in (source, source / name, tmp_path / "icdar", tmp_path / "paddleocr"):
        (photo,) = open_labels(path).photos
        assert [word.text for word in photo.words] == AWKWARD
        assert all(word.polygon.tolist() == BOX for word in photo.words)
        assert photo.picture.load().shape[:2] == ((320, 160) if after_rotation else (160, 320))


def test_a_photo_without_words_is_kept(tmp_path):
    for name, lines in (("a", [f"{FLAT},word"]), ("b", [])):
        sign().save(tmp_path / f"{name}.png")
        save(tmp_path / f"gt_{name}.txt", lines)
    assert [len(photo.words) for photo in open_labels(tmp_path).photos] == [1, 0]


def test_labelme_with_only_the_embedded_picture(tmp_path, photo):
    data = base64.b64encode(photo.read_bytes()).decode()
    shape = {"label": "x", "shape_type": "rectangle", "points": [BOX[2], BOX[0]]}
    save(
        tmp_path / "a.json",
        [json.dumps({"imagePath": "gone", "imageData": data, "shapes": [shape]})],
    )
    (found,) = open_labels(tmp_path / "a.json").photos
    assert (found.picture.load() == np.asarray(sign())).all()
    assert found.words[0].polygon.tolist() == BOX


@pytest.mark.parametrize(
    ("name", "lines", "cause"),
    [
        ("gt.txt", ["a.png\tok", "gone.png\tx"], "gt.txt:3: no picture 'gone.png'"),
        ("gt.txt", ["a.png\tok", "nonsense"], "gt.txt:3: expected"),
        ("gt_a.txt", [f"{FLAT},ok", "1,2,3,x"], "gt_a.txt:3: expected 8 coordinates"),
        ("Label.txt", ["a.png\t[]", 'a.png\t[{"transcription'], "Label.txt:3: not valid JSON"),
        ("a.csv", ["a.png,ok", 'a.png,"OPEN', "a.png,x"], "a.csv:3: "),
        ("a.csv", ["a.png,ok", "a.png"], "a.csv:3: has 1 of the 2 columns"),
        ("a.jsonl", ['{"file": "a.png", "text": "x"}', '{"file": "a.png"}'], "a.jsonl:3: "),
    ],
)
def test_a_bad_row_is_named(tmp_path, name, lines, cause):
    sign().save(tmp_path / "a.png")
    with pytest.raises(LabelError, match=cause):
        open_labels(save(tmp_path / name, lines))


def test_an_unknown_encoding_is_never_guessed(folder):
    with pytest.raises(LabelError, match=r"gt.txt:1: not UTF-8"):
        texts(save(folder / "gt.txt", [f"{NAMES[0]}\tGrüße"], "cp1252"))


def test_a_namesake_in_another_folder_is_not_taken(tmp_path):
    word_set(tmp_path / "a", ["x"])
    word_set(tmp_path / "b", ["x", "y"])
    with pytest.raises(LabelError, match="no picture"):
        texts(save(tmp_path / "list.txt", ["a/1.png\ty"]))


@pytest.mark.parametrize("target", ["lmdb", "paddleocr", "icdar"])
def test_crops_survive_a_round_trip(tmp_path, target):
    source = open_labels(word_set(tmp_path / "in", AWKWARD))
    convert(source, tmp_path / "out", target)
    copy = open_labels(tmp_path / "out")
    assert [word.text for word in copy.crops] == AWKWARD
    assert (copy.crops[3].load() == source.crops[3].load()).all()


def test_a_tree_of_databases(tmp_path):
    for name in ("a", "b/c"):
        convert(
            open_labels(word_set(tmp_path / name, [name, "x"])), tmp_path / "tree" / name, "lmdb"
        )
    assert texts(tmp_path / "tree") == ["a", "x", "b/c", "x"]


def test_photos_give_their_words_as_crops(tmp_path):
    first, second = open_labels(photo_set(tmp_path, 1)).words()
    assert (first.text, second.text) == ("Hotel", "Garden")
    assert second.load().shape[1] > first.load().shape[1] > 2 * len(first.load())


@pytest.mark.parametrize(
    ("path", "kind", "count", "first"),
    [
        ("formats/icdar2013", "icdar2013", 16, "flying"),
        ("formats/icdar_mlt", "icdar_mlt", 4, "当社関係以外の"),
        ("formats/icpr_mtwi", "icdar2015", 15, "WERETHEREISAMLLTHEREISAWAY"),
        ("formats/total_text", "total_text", 19, "WOODFORD"),
        ("formats/mmocr_recognition/imgs.lmdb", "lmdb", 10, "GRAND"),
        ("formats/mmocr_recognition/labels.json", "mmocr", 10, "GRAND"),
        ("formats/mmocr_recognition/old_label.jsonl", "jsonl", 10, "GRAND"),
        ("formats/mmocr_recognition/old_label.txt", "word_list", 10, "GRAND"),
        ("formats/textzoom_lmdb", "lmdb", 12, "IN"),
        ("pairs/textzoom/val", "pairs", 200, "Cape"),
    ],
)
def test_published_files(shared, path, kind, count, first):
    labels = open_labels(shared / "data" / path)
    assert (labels.format, len(labels.words()), labels.words()[0].text) == (kind, count, first)
    assert all(geometry.signed_area(w.polygon) > 0 for photo in labels.photos for w in photo.words)
    assert labels.words()[0].load().ndim == 3


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    sign().save(folder / "a.png")
    return folder


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Z"]), min_size=1, max_size=12))
def test_any_text_loads_as_written(scratch, text):
    assert texts(save(scratch / "words.txt", [f"a.png\t{text}"])) == [text]
    assert texts(save(scratch / "gt_a.txt", [f"{FLAT},{text}"])) == [text]


@given(
    st.sampled_from(list(PHOTO_FORMATS)), st.integers(0, 300), st.text('",[]{}:-e1\t\n', max_size=4)
)
def test_damage_gives_labels_or_a_label_error(scratch, kind, place, junk):
    name, lines = photo_labels(kind)
    content = "\n".join(lines)
    (scratch / name).write_text(content[:place] + junk + content[place + 3 :], "utf-8")
    with contextlib.suppress(LabelError):
        photos = open_labels(scratch / name).photos
        assert all(np.isfinite(word.polygon).all() for photo in photos for word in photo.words)


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('"a.png"\t"""OPEN"""', '"OPEN"'),
        ('a.png\t"OPEN"', '"OPEN"'),
        ('"a.png"\t"[{""transcription"": "" 007 "", ""points"": [[0, 0], [9, 9]]}]"', "007"),
    ],
)
def test_a_list_with_every_cell_quoted(tmp_path, content, text):
    Image.new("RGB", (10, 10)).save(tmp_path / "a.png")
    (tmp_path / "gt.txt").write_text(content)
    assert [word.text for word in open_labels(tmp_path).words()] == [text]


CURVE = [*((x, 20) for x in range(10, 80, 10)), *((x, 50) for x in range(70, 0, -10))]
WORDS = [("OPEN, 24h", True), ("", False)]
NESTED = [{"vertices": BOX, "text": text, "legible": legible} for text, legible in WORDS]
IMAGES = {"7": {"file_name": "train/a.jpg", "width": 320, "height": 160}}


def entries(points, **fields):
    rows = ({key: values[n] for key, values in fields.items()} for n in range(2))
    return {
        str(n): {"image_id": 7, points: np.ravel(BOX).tolist(), **r} for n, r in enumerate(rows)
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gt/a.txt", f'{FLAT},0,"OPEN, 24h"\n{FLAT},1,"###"'),
        ("gt/a.txt", f"{FLAT},Latin,OPEN, 24h\n{FLAT},Devanagari,###"),
        (
            "gt/a.txt",
            "".join(
                f"{','.join(map(str, np.ravel(CURVE)))},####{t}\n" for t in ("OPEN, 24h", "###")
            ),
        ),
        (
            "txt_format/Train/poly_gt_a.txt",
            "".join(
                "x: [[10 110\n  110 10]], y: [[20 20\n  50 50]], "
                f"ornt: [u'h'], transcriptions: [u'{t}']\n"
                for t in ("OPEN, 24h", "#")
            ),
        ),
        (
            "Label.txt",
            "a.jpg\t"
            + json.dumps([{"transcription": t, "points": BOX} for t in ("OPEN, 24h", "*")]),
        ),
        (
            "Label.txt",
            "a.jpg\t"
            + json.dumps([{"transcription": t, "points": BOX} for t in ("OPEN, 24h", "TEMPORARY")]),
        ),
        ("ocr.json", {"imgs": IMAGES, "anns": entries("points", utf8_string=["OPEN, 24h", "."])}),
        (
            "annotations/cocotext.json",
            {
                "imgs": IMAGES,
                "anns": entries(
                    "mask", utf8_string=["OPEN, 24h", ""], legibility=["legible", "illegible"]
                ),
            },
        ),
        (
            "gt/train.jsonl",
            {"annotations": [{"image_id": "a", "paragraphs": [{"lines": [{"words": NESTED}]}]}]},
        ),
    ],
)
def test_public_sets_load_as_their_publishers_lay_them_out(tmp_path, name, content):
    for folder in (tmp_path / "Images/Train", (tmp_path / name).parent):
        folder.mkdir(parents=True, exist_ok=True)
    sign().save(tmp_path / "Images/Train/a.jpg")
    (tmp_path / name).write_text(
        content if isinstance(content, str) else json.dumps(content, indent=1)
    )
    (photo,) = open_labels(tmp_path / name).photos
    assert [word.text for word in photo.words] == ["OPEN, 24h", "###"]
    assert photo.words[0].polygon[0].tolist() == [10, 20]


def test_cvats_turned_box_is_turned(tmp_path):
    for name in ("images/default", "annotations"):
        (tmp_path / name).mkdir(parents=True)
    sign().save(tmp_path / "images/default/a.jpg")
    box = {"image_id": 1, "bbox": [50, 70, 100, 20], "attributes": {"text": "OPEN", "rotation": 90}}
    document = {"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": [box]}
    (tmp_path / "annotations/instances_default.json").write_text(json.dumps(document))
    ((word,),) = (photo.words for photo in open_labels(tmp_path / "annotations").photos)
    assert word.polygon.round().tolist() == [[110, 30], [110, 130], [90, 130], [90, 30]]


def test_mmocrs_labels_are_in_stored_pixels_though_its_size_is_the_upright_one(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    sign().save(tmp_path / "a.png", exif=exif)
    entry = {"img_path": "a.png", "width": 160, "height": 320, "instances": [{"polygon": BOX}]}
    (tmp_path / "labels.json").write_text(json.dumps({"data_list": [entry]}))
    assert open_labels(tmp_path).photos[0].picture.load().shape == (160, 320, 3)


def test_coco_texts_splits_are_never_mixed(tmp_path):
    images = {n: {"file_name": f"{n}.jpg", "set": s} for n, s in (("1", "train"), ("2", "val"))}
    (tmp_path / "cocotext.json").write_text(json.dumps({"imgs": images, "anns": {}}))
    sign().save(tmp_path / "2.jpg")
    assert len(open_labels(tmp_path / "cocotext.json#val").photos) == 1
    for name in ("cocotext.json", "cocotext.json#test"):
        with pytest.raises(LabelError, match=r"give cocotext.json#train or cocotext.json#val"):
            open_labels(tmp_path / name)


def test_ctw1500s_offsets_are_not_taken_for_points(tmp_path):
    sign().save(tmp_path / "a.jpg")
    (tmp_path / "a.txt").write_text(",".join(map(str, [10, 20, 110, 50, *range(28)])))
    with pytest.raises(LabelError, match="offsets"):
        open_labels(tmp_path)


def test_converted_icdar_labels_are_whole_numbers(tmp_path):
    sign().save(tmp_path / "a.jpg")
    (tmp_path / "gt_a.txt").write_text("10.4,20.2,110.7,20,110,50,10,50,OPEN\n")
    convert(open_labels(tmp_path), tmp_path / "out", "icdar")
    assert (tmp_path / "out/gt/gt_1.txt").read_text() == "10,20,111,20,110,50,10,50,OPEN\n"


def test_a_database_that_the_caller_has_open_is_not_called_damaged(tmp_path):
    with lmdb.open(str(tmp_path)), pytest.raises(LabelError, match="this process has it open"):
        open_labels(tmp_path)


@pytest.mark.parametrize("tail", ['0.0,"OPEN"', "0,OPEN", ' 0, "OPEN"', '0,"OPEN",'])
def test_rctws_flag_is_never_a_part_of_the_text(tmp_path, tail):
    sign().save(tmp_path / "a.jpg")
    (tmp_path / "a.txt").write_text(f"10,20,110,20,110,50,10,50,{tail}\n")
    assert open_labels(tmp_path).photos[0].words[0].text == "OPEN"


@pytest.mark.parametrize(
    "document",
    [
        {
            "images": [{"id": 1, "file_name": "a.jpg"}],
            "annotations": [{"image_id": 1, "bbox": ["10", "20", "100", "30"]}],
        },
        {
            "imgs": {"1": {"file_name": "a.jpg"}},
            "anns": {"7": {"image_id": 1.0, "points": [10, 20, 110, 20, 110, 50, 10, 50]}},
        },
    ],
)
def test_numbers_as_other_programs_write_them(tmp_path, document):
    sign().save(tmp_path / "a.jpg")
    (tmp_path / "a.json").write_text(json.dumps(document))
    assert open_labels(tmp_path).photos[0].words[0].polygon[2].tolist() == [110, 50]
