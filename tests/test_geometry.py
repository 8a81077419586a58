import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textkit import geometry


def arch(points=7):
    angles = np.linspace(-1, 1, points)
    ring = np.stack([np.sin(angles), -np.cos(angles)], 1)
    return geometry.from_edges(100 + 80 * ring, 100 + 50 * ring)


def test_a_box_is_cut_out_exactly():
    image = np.random.default_rng(0).integers(0, 256, (40, 60, 3), np.uint8)
    cut = geometry.straighten(image, geometry.rectangle(5, 10, 45, 30))
    assert (cut == image[10:30, 5:45]).all()


def test_a_curved_word_is_straightened_along_its_centre_line():
    rows, columns = np.mgrid[:200, :200] + 0.5
    radius = np.hypot(rows - 100, columns - 100).astype(np.uint8)
    cut = geometry.straighten(np.dstack([radius] * 3), arch(15))[..., 0]
    assert cut.shape == (30, 130)
    assert np.abs(cut - np.linspace(79, 50, 30)[:, None]).max() <= 1.5


@given(st.integers(0, 13))
def test_a_ribbon_is_found_from_any_starting_point(start):
    assert np.allclose(geometry.as_ribbon(np.roll(arch(), -start, 0)), arch()) or start == 7


@given(st.integers(0, 3), st.booleans(), st.floats(-1.2, 1.2))
def test_corners_in_any_order_are_put_right(start, backwards, angle):
    cos, sin = np.cos(angle), np.sin(angle)
    quad = geometry.rectangle(0, 0, 100, 20) @ np.array([[cos, sin], [-sin, cos]])
    given_ = np.roll(quad, start, 0)[:: -1 if backwards else 1]
    assert np.allclose(geometry.from_top_left(given_, is_long=True), quad)


@given(st.lists(st.tuples(st.integers(-50, 90), st.integers(-50, 90)), min_size=3, max_size=12))
def test_any_outline_gives_a_crop(points):
    cut = geometry.straighten(np.full((40, 40, 3), 7, np.uint8), np.array(points, np.float32))
    assert cut.size and (cut == 7).all()


def test_padding_is_a_share_of_the_height():
    padded = geometry.padded(geometry.rectangle(0, 0, 100, 20), 0.5, 0.1, 0.25, 0.2)
    assert padded == pytest.approx(geometry.rectangle(-10, -2, 105, 24), abs=1e-3)
