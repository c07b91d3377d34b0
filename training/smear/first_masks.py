"""Rough masks for pbc, which has none, from colour alone. The outliner later redraws them."""

import cv2
import numpy as np

UNSURE = 3  # beside 1 cytoplasm and 2 nucleus: inside the cell, part unknown


def disc(diameter):
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter))


def central_piece(mask):
    """The piece that holds most of the picture's middle, with its holes filled."""
    _, pieces = cv2.connectedComponents(mask.astype(np.uint8))
    middle = pieces[87:137, 87:137]
    filled = np.zeros(mask.shape, np.uint8)
    if middle.any():
        piece = (pieces == np.bincount(middle[middle > 0]).argmax()).astype(np.uint8)
        outline, _ = cv2.findContours(piece, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        cv2.drawContours(filled, outline, -1, 1, -1)
    return filled


def solidity(mask):
    points = cv2.findNonZero(mask)
    return 0 if points is None else mask.sum() / max(cv2.contourArea(cv2.convexHull(points)), 1)


def dark_part(rgb, cell):
    """The nucleus of a cell, and how well plain darkness agrees with it (0 to 1)."""
    shade = cv2.GaussianBlur(rgb.astype(np.float32) @ np.float32([0.2, 0.65, 0.15]), (0, 0), 1.3)
    inside = shade[cv2.erode(cell, disc(5)) > 0]
    level, _ = cv2.threshold(inside.astype(np.uint8), 0, 1, cv2.THRESH_OTSU)
    level = min(level + 4, np.percentile(inside, 10) + 60)  # a thin rim of cytoplasm is too small for Otsu
    dark = ((shade <= level) & (cell > 0)).astype(np.uint8)
    _, gaps, statistics, _ = cv2.connectedComponentsWithStats(1 - dark, connectivity=4)
    nucleus = dark | (statistics[:, cv2.CC_STAT_AREA] < 70)[gaps]
    nucleus = cv2.medianBlur(cv2.morphologyEx(nucleus, cv2.MORPH_OPEN, disc(9)), 5) & cell
    return nucleus, 1 - (dark != nucleus).sum() / max(nucleus.sum(), 1)


def first_mask(rgb, label):
    """The parts of a white-balanced 224 px cell, or None where they do not look right."""
    _, green, blue = cv2.split(cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), 1.5))
    grain = cv2.medianBlur(np.clip(8 * np.abs(rgb[..., 1] - green), 0, 255).astype(np.uint8), 11) / 8
    stained = ((blue - green > 32) | (green < 120) | (grain > 2.1)).astype(np.uint8)
    cell = central_piece(cv2.morphologyEx(central_piece(stained), cv2.MORPH_OPEN, disc(19)))
    cell = central_piece(cell & central_piece(green < 216))
    cell = cv2.erode(cv2.morphologyEx(cell, cv2.MORPH_OPEN, disc(19)), disc(3))
    if cell.sum() < 200 or solidity(cell) < 0.955:
        return None
    nucleus, agreement = dark_part(rgb, cell)
    if label == "platelet":
        return cell + cv2.erode(cell, disc(7))
    if label == "basophil" or agreement < 0.88:  # granules hide the nucleus
        return cell * UNSURE
    return cell + nucleus
