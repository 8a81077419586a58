"""What cameras and boxes do to text. Real and synthetic pictures go through the same steps."""

import math
from random import Random

import cv2
import numpy as np

from textkit import geometry
from textkit.images import Array


def to_bytes(picture: Array) -> Array:
    return np.asarray(picture.clip(0, 255), np.uint8)


def smooth_noise(rng: Random, width: int, height: int, cells: int, channels: int = 3) -> Array:
    """(height, width, channels) values in about -1..1 that change `cells` times down a column."""
    across = min(max(2, cells * width // max(height, 1) // 2), 64)
    coarse = np.frombuffer(rng.randbytes(cells * across * channels), np.int8) / np.float32(128)
    field = cv2.resize(coarse.reshape(cells, across, channels), (width, height))
    return field.reshape(height, width, channels)


def disc(diameter: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def jittered_box(points: Array, height: float, rng: Random) -> Array:
    """The upright box that a person or a detector might draw round a word of this height."""
    slack = rng.choices((0.08, 0.22, 0.5), (4, 4, 2))[0] * height
    cut = (0.1 if rng.random() < 0.12 else 0.025) * height
    left, top, right, bottom = (rng.uniform(-cut, slack) for _ in range(4))
    (x0, y0), (x1, y1) = points.min(0).tolist(), points.max(0).tolist()
    x0, y0 = x0 - 1.2 * left, y0 - 0.8 * top
    return geometry.rectangle(x0, y0, max(x1 + 1.2 * right, x0 + 2), max(y1 + 0.8 * bottom, y0 + 2))


def random_perspective(outline: Array, rng: Random, strength: float = 1) -> Array:
    """A 3 x 3 matrix that turns, shears, stretches and tilts a word about its middle."""
    length, height = geometry.size(outline)
    steep = rng.random() < 0.15
    turn = rng.gauss(0, (0.24 if steep else 0.04) * strength * min(1, 4 * height / (length + 1)))
    shear = rng.gauss(0, (0.22 if rng.random() < 0.3 else 0.04) * strength)
    stretch = math.exp(rng.gauss(-0.06, 0.2) * strength)
    cos, sin = math.cos(turn), math.sin(turn)
    matrix = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]) @ np.array(
        [[stretch, shear, 0], [0, 1, 0], [0, 0, 1]]
    )
    if rng.random() < 0.3:
        matrix[2, 0] = rng.uniform(-0.45, 0.45) * strength / (length + 2 * height + 1)
    matrix[:, 2] -= matrix[:, :2] @ outline.mean(0)
    return np.asarray(matrix)


def crop_matrix(view: Array, box: Array, height: int) -> tuple[Array, tuple[int, int]]:
    """The matrix and the size of the picture, `height` rows high, of one box in a view."""
    (left, top), (right, bottom) = box[0], box[2]
    scale = height / (bottom - top)
    width = min(max(round((right - left) * scale), 4), 200 * height)
    across = width / (right - left)
    crop = np.array([[across, 0, -left * across], [0, scale, -top * scale], [0, 0, 1]])
    return crop @ view, (width, height)


def reframed(image: Array, outline: Array, rng: Random, strength: float = 1) -> Array:
    """A word of a real picture, seen from a little elsewhere and boxed anew."""
    view = random_perspective(outline, rng, 0.6 * strength)
    seen = geometry.transform(outline, view)
    box = jittered_box(seen, min(geometry.size(seen)) * 0.7 * strength, rng)
    matrix, size = crop_matrix(view, box, int(np.clip(box[2, 1] - box[0, 1], 24, 48)))
    return cv2.warpPerspective(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)


def wobbled(image: Array, height: float, rng: Random) -> Array:
    """Text that is `height` pixels high, with its strokes bent a little, or its line waving."""
    rows, columns = image.shape[:2]
    x: Array
    y: Array
    x, y = np.meshgrid(np.arange(columns, dtype=np.float32), np.arange(rows, dtype=np.float32))
    if rng.random() < 0.6:
        cells = rng.randint(3, 9)
        shift = smooth_noise(rng, columns, rows, cells, 2) * (
            height * rng.uniform(0.1, 0.4) / cells
        )
        x, y = x + shift[..., 0], y + shift[..., 1]
    else:
        angles = x[:1] * (rng.uniform(2, 7) / max(columns, 2 * rows)) + rng.uniform(0, math.tau)
        wave = np.sin(angles)
        y = y + (wave - wave.mean()) * (height * rng.uniform(0.04, 0.14))
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def recoloured(image: Array, rng: Random, invert: float = 0.25) -> Array:
    """Swap and scale the channels, bend the tones, and sometimes make a negative."""
    if rng.random() < 0.4:
        image = np.ascontiguousarray(image[..., rng.sample(range(3), 3)])
    if rng.random() < 0.1:
        image = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    tones = np.linspace(0, 1, 256)[:, None] ** math.exp(rng.gauss(0, 0.25))
    tones = tones * [rng.uniform(0.88, 1.12) for _ in range(3)] * rng.uniform(0.7, 1.15)
    tones = tones + rng.uniform(-0.04, 0.1)
    table = to_bytes(255 * (1 - tones if rng.random() < invert else tones))
    return cv2.LUT(image, table.reshape(256, 1, 3))


def lit(picture: Array, rng: Random) -> Array:
    """Uneven light and glare on a picture of bytes or floats, as bytes."""
    rows, columns = picture.shape[:2]
    light = smooth_noise(rng, columns, rows, rng.randint(2, 3), 1) * rng.uniform(0.1, 0.45)
    return to_bytes(picture * (1 + light) if rng.random() < 0.7 else picture + light * 120)


def blurred(image: Array, radius: float, rng: Random) -> Array:
    """Out of focus or shaken, by about `radius` pixels."""
    if rng.random() < 0.6:
        sigma = max(radius, 0.3)
        return cv2.GaussianBlur(image, (0, 0), sigma, sigmaY=sigma * rng.uniform(0.7, 1.3))
    reach = max(1, round(radius * 1.7))
    angle = rng.gauss(0, 0.9)
    x, y = round(reach * math.cos(angle)), round(reach * math.sin(angle))
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    cv2.line(kernel, (reach - x, reach - y), (reach + x, reach + y), 1)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def noisy(image: Array, rng: Random, most: float = 9) -> Array:
    """Sensor noise, sharpening halos and JPEG blocks, each some of the time."""
    if rng.random() < 0.5:
        grain = np.frombuffer(rng.randbytes(image.size), np.int8).reshape(image.shape)
        image = cv2.addWeighted(image, 1, grain, rng.uniform(0, most) / 74, 0, dtype=cv2.CV_8U)
    if rng.random() < 0.15:
        image = cv2.addWeighted(image, 2, cv2.blur(image, (3, 3)), -1, 0)
    return compressed(image, rng.randint(30, 92)) if rng.random() < 0.5 else image


def compressed(image: Array, quality: int) -> Array:
    _, packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))


def degraded(image: Array, text_height: float, rng: Random) -> Array:
    """A sharp word as a camera might have caught it: smaller, blurred and noisy, but legible."""
    seen = math.exp(rng.uniform(math.log(8), math.log(40)))
    if rng.random() < 0.6:
        radius = text_height * rng.uniform(0.01, 0.068)
        image = (_through_lens if rng.random() < 0.3 else blurred)(image, radius, rng)
    if seen < text_height:
        rows, columns = (max(2, round(side * seen / text_height)) for side in image.shape[:2])
        image = geometry.resize(image, columns, rows)
    return noisy(image, rng)


def low_resolution(sharp: Array, rng: Random) -> Array:
    """The half-size partner of a sharp crop, blurred as a lens with too short a zoom blurs it."""
    rows, columns = sharp.shape[:2]
    # The word was cut from the photo at a size of its own, and only then brought to the pair's.
    seen = round(rows * rng.uniform(0.28, 0.65))
    across = round(columns * min(seen / rows * math.exp(rng.gauss(-0.1, 0.3)), 1))
    radius = rows * rng.uniform(0.01, 0.088)
    image = (_through_lens if rng.random() < 0.5 else _defocused)(sharp, radius, rng)
    image = noisy(geometry.resize(image, max(across, 2), max(seen, 2)), rng, 3)
    return geometry.resize(image, columns // 2, rows // 2)


def _through_lens(image: Array, radius: float, rng: Random) -> Array:
    """A lens mixes light, not its encoded values, so bright strokes swell."""
    light = _defocused(np.square(image, dtype=np.float32), radius, rng)
    return to_bytes(cv2.sqrt(light.clip(0)) + 0.5)


def _defocused(image: Array, radius: float, rng: Random) -> Array:
    if radius < 1 or rng.random() < 0.6:
        return blurred(image, radius, rng)
    kernel = disc(2 * round(1.5 * radius) + 1).astype(np.float32)
    return blurred(cv2.filter2D(image, -1, kernel / kernel.sum()), 0.4 * radius, rng)


def crossed(image: Array, rng: Random) -> Array:
    """Draw a few thin wires or twigs across a crop."""
    rows, columns = image.shape[:2]
    image, shade = image.copy(), [rng.randrange(256)] * 3
    for _ in range(rng.randint(1, 3)):
        x, y = rng.randrange(columns), rng.randrange(rows)
        dx, dy = round(rng.gauss(0, columns)), round(rng.gauss(0, rows))
        cv2.line(image, (x - dx, y - dy), (x + dx, y + dy), shade, 1, cv2.LINE_AA)
    return image


def occluded(image: Array, characters: int, rng: Random) -> Array:
    """Draw a line at a random angle over one of a crop's evenly spaced characters."""
    rows, columns = image.shape[:2]
    pitch = columns / max(characters, 1)
    x, y = (rng.randrange(max(characters, 1)) + 0.5) * pitch, rows / 2
    angle = rng.uniform(0, math.pi)
    dx, dy = 0.5 * pitch * math.cos(angle), 0.5 * rows * math.sin(angle)
    ends = (round(x - dx), round(y - dy)), (round(x + dx), round(y + dy))
    shade = [rng.randrange(256) for _ in range(3)]
    return cv2.line(image.copy(), *ends, shade, max(1, round(0.25 * min(pitch, rows))))
