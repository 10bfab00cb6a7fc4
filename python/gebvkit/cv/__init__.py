"""Ways to split individuals into a training and a validation part, as scikit-learn splitters."""

from gebvkit.cv.families import AcrossFamilies, WithinFamily
from gebvkit.cv.forward import Forward
from gebvkit.cv.scheme import Scheme
from gebvkit.cv.shuffled import KFold, RandomSplit

__all__ = ["AcrossFamilies", "Forward", "KFold", "RandomSplit", "Scheme", "WithinFamily"]
