import cv2
import numpy as np
import pytest

from station.workflows.tissue.simulated_slide import build


@pytest.fixture(scope="session")
def slide():
    return build("high grade", 3)


@pytest.fixture
def field(slide):
    return slide.view(0, 0, 768, 576, 0.5)


@pytest.fixture
def photograph():
    """What a camera adds: a lamp's level, noise and JPEG."""
    random = np.random.default_rng(0)

    def take(rgb, light=1.0, noise=2.0):
        noisy = rgb * np.float32(light) + noise * random.standard_normal(rgb.shape, np.float32)
        encoded = cv2.imencode(".jpg", noisy.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 88])
        return cv2.imdecode(encoded[1], cv2.IMREAD_COLOR)

    return take


@pytest.fixture
def vignette():
    """The light on a 768×576 sensor, which falls to `corner` in the corners."""
    y, x = np.mgrid[-1:1:576j, -1:1:768j]
    return lambda corner: (1 - (1 - corner) * (x**2 + y**2) / 2)[..., None].astype(np.float32)


@pytest.fixture
def glass():
    return np.full((576, 768, 3), 235, np.uint8)
