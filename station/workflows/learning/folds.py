"""Cross-validation folds that keep each patient's cases together."""

import numpy as np

FOLDS = 10


def patient_folds(classes: np.ndarray, patients: np.ndarray, seed: int = 0) -> np.ndarray:
    """The fold of each case, from (n,) class codes and (n,) patient codes or names.

    There are ten folds, or one a patient when there are fewer. Patients are dealt out class by class,
    rarest class first; one with cases of several classes is dealt with the rarest of them.
    """
    names, patient = np.unique(patients, return_inverse=True)
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))[classes]
    rarest = np.full(len(names), rarity.max())
    np.minimum.at(rarest, patient, rarity)
    order = np.lexsort((np.random.default_rng(seed).random(len(names)), rarest))
    return (np.argsort(order) % FOLDS)[patient]
