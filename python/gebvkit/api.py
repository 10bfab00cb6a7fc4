"""The public names of gebvkit."""

import gebvkit.cv as cv
import gebvkit.simulate as simulate
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.join import align
from gebvkit.errors import GebvkitWarning, InputError
from gebvkit.evaluation.cross_validation import cross_validate
from gebvkit.evaluation.result import CrossValidation
from gebvkit.io.genotypes import read_genotypes
from gebvkit.io.phenotypes import read_phenotypes
from gebvkit.models.catalogue import load
from gebvkit.models.lars import LassoLars, lars_path
from gebvkit.models.rrblup import RRBLUP
from gebvkit.runtime import show_progress

__all__ = [
    "RRBLUP",
    "CrossValidation",
    "GebvkitWarning",
    "Genotypes",
    "InputError",
    "LassoLars",
    "align",
    "cross_validate",
    "cv",
    "lars_path",
    "load",
    "read_genotypes",
    "read_phenotypes",
    "show_progress",
    "simulate",
]
