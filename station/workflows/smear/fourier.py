"""Elliptic Fourier invariants that keep their phase (Kuhl and Giardina, 1982), and the way back."""

import numpy as np

HARMONICS = 10
_SAMPLES = 256
_CIRCULAR = 0.02  # a first harmonic whose axes differ by under twice this has no axis to trust


def invariants(outline: np.ndarray, harmonics: int = HARMONICS) -> tuple[np.ndarray, np.ndarray]:
    """The 4 × harmonics coefficients (a, b, c, d of each) of a closed (m, 2) outline, and its placement.

    Position, size, rotation and starting point are normalised away. The placement undoes that:
    it is the centre's x and y, the semi-major axis, and the axis's angle in radians.
    """
    points = outline[:, 0] + 1j * outline[:, 1]
    closed = np.append(points, points[0])
    travelled = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    evenly = np.interp(np.linspace(0, travelled[-1], _SAMPLES, endpoint=False), travelled, closed)
    spectrum = np.fft.fft(evenly) / _SAMPLES
    if abs(spectrum[-1]) > abs(spectrum[1]):  # traced the other way round
        spectrum = np.roll(spectrum[::-1], 1)
    orders = np.arange(1, harmonics + 1)
    forward, backward = spectrum[orders], spectrum[-orders]
    if abs(backward[0]) > _CIRCULAR * abs(forward[0]):
        start = (np.angle(backward[0]) - np.angle(forward[0])) / 2
    else:  # start at the point furthest from the centre
        times = np.linspace(0, 2 * np.pi, _SAMPLES, endpoint=False)
        waves = np.exp(1j * np.outer(times, orders))
        start = times[np.abs(waves @ forward + waves.conj() @ backward).argmax()]
    angle, size = np.angle(forward[0]) + start, max(abs(forward[0]) + abs(backward[0]), 1e-9)
    forward = forward * np.exp(1j * (orders * start - angle)) / size
    backward = backward * np.exp(1j * (-orders * start - angle)) / size
    cosine, sine = forward + backward, 1j * (forward - backward)
    coefficients = np.column_stack([cosine.real, sine.real, cosine.imag, sine.imag]).ravel()
    return coefficients, np.array([spectrum[0].real, spectrum[0].imag, size, angle])


def half_turned(coefficients: np.ndarray) -> np.ndarray:
    """The other normalisation of the same shapes, from the far end of the major axis."""
    return np.where(np.arange(coefficients.shape[-1]) // 4 % 2, -coefficients, coefficients)


def rebuilt(coefficients: np.ndarray, placement: np.ndarray, count: int = 120) -> np.ndarray:
    """The (count, 2) outline that `invariants` described."""
    a, b, c, d = coefficients.reshape(-1, 4).T
    phases = np.outer(np.linspace(0, 2 * np.pi, count, endpoint=False), np.arange(1, len(a) + 1))
    x, y, size, angle = placement
    points = (np.cos(phases) @ (a + 1j * c) + np.sin(phases) @ (b + 1j * d)) * size * np.exp(1j * angle)
    return np.column_stack([points.real + x, points.imag + y])
