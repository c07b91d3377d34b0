"""Pictures varied as stains, scanners and cameras vary."""

import cv2
import numpy as np

STAINS = np.array([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]])  # H, E, residual
UNMIX = np.linalg.inv(STAINS)
DENSITY = -np.log((np.arange(256, dtype=np.float32) + 4) / 259)


def turn(rng):
    angle = rng.uniform(0, 2 * np.pi)
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def clouds(cells, shape, rng):
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def restained(rgb, rng, depth=None, strength=1.0):
    """Other amounts and hues of haematoxylin and eosin. Returns transmittance, 0 to 1."""
    density = cv2.LUT(rgb, DENSITY)
    if depth is not None and rng.random() < 0.3:  # vesicular nuclei: pale in a dark rim, chromatin clumped
        core = np.clip(depth * 2.5 - 0.6, 0, 1)
        pallor = np.clip(rng.uniform(0, 0.5) + 0.2 * clouds(6, rgb.shape, rng), -0.2, 0.7)
        density *= (1 - core * (pallor + rng.uniform(0, 0.25) * clouds(48, rgb.shape, rng)))[..., None]
    amounts = np.exp(strength * (rng.normal(0, (0.25, 0.4, 0.3)) + rng.normal(0.05, 0.36)))
    hues = STAINS + strength * rng.normal(0, 0.07, (3, 3))
    mixing = UNMIX @ np.diag(amounts) @ hues
    mixing += strength * rng.uniform(-0.4, 0.5) * (mixing.mean(1, keepdims=True) - mixing)  # saturation
    return cv2.exp(-cv2.transform(density, mixing.T))


def photographed(light, rng, coarsest=3.2):
    """Focus, sharpening, a sensor up to `coarsest` times coarser, light, exposure, noise and compression."""
    optics = rng.random()
    if optics < 0.2:
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.4, 1.1))
    elif optics < 0.55:
        blurred = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.7, 2.5))
        light = light + rng.uniform(0.3, 1.8) * (light - blurred)
    elif optics < 0.68:
        zoom = 1 / rng.uniform(1.3, coarsest)
        coarse = cv2.resize(light, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        light = cv2.resize(coarse, light.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    lamp = 255 * rng.uniform(0.75, 1.5) * (1 + rng.uniform(0, 0.08) * clouds(3, light.shape, rng))
    light = light * lamp[..., None] + rng.uniform(0, 4.5) ** 2
    if rng.random() < 0.3:
        light += rng.uniform(1, 6) * rng.standard_normal(light.shape, np.float32)
    rgb = np.clip(light, 0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))
        rgb = cv2.imdecode(cv2.imencode(".jpg", rgb[..., ::-1], quality)[1], cv2.IMREAD_COLOR_RGB)
    return rgb
