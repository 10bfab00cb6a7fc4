"""The public names of gebvkit."""

import gebvkit.cv as cv
import gebvkit.evaluation as evaluation
import gebvkit.report.plots as plot
import gebvkit.simulate as simulate
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.join import align
from gebvkit.data.merge import merge
from gebvkit.data.pedigree import Pedigree
from gebvkit.data.quality import QualityControl
from gebvkit.errors import GebvkitWarning, InputError, ShortChainWarning
from gebvkit.evaluation.cross_validation import cross_validate
from gebvkit.evaluation.result import CrossValidation
from gebvkit.io.bed_writer import write_bed
from gebvkit.io.export import write_score_files
from gebvkit.io.genotypes import read_genotypes, stream_genotypes
from gebvkit.io.pedigree import read_pedigree
from gebvkit.io.phenotypes import factor_column, numeric_column, read_phenotypes
from gebvkit.models.bayes import BayesA, BayesB, BayesC, BayesianLasso, BayesR
from gebvkit.models.catalogue import load
from gebvkit.models.elastic_net import ElasticNet, Lasso, enet_path
from gebvkit.models.ensemble import Ensemble
from gebvkit.models.kernel_blup import KernelBLUP
from gebvkit.models.lars import LassoLars, lars_path
from gebvkit.models.rrblup import RRBLUP
from gebvkit.models.traits import fit_traits
from gebvkit.report.page import Report
from gebvkit.report.reproduce import reproduce
from gebvkit.runtime import cluster, show_progress
from gebvkit.studies.advice import advise
from gebvkit.studies.panel import choose_panel

__all__ = [
    "RRBLUP",
    "BayesA",
    "BayesB",
    "BayesC",
    "BayesR",
    "BayesianLasso",
    "CrossValidation",
    "ElasticNet",
    "Ensemble",
    "GebvkitWarning",
    "Genotypes",
    "InputError",
    "KernelBLUP",
    "Lasso",
    "LassoLars",
    "Pedigree",
    "QualityControl",
    "Report",
    "ShortChainWarning",
    "advise",
    "align",
    "choose_panel",
    "cluster",
    "cross_validate",
    "cv",
    "enet_path",
    "evaluation",
    "factor_column",
    "fit_traits",
    "lars_path",
    "load",
    "merge",
    "numeric_column",
    "plot",
    "read_genotypes",
    "read_pedigree",
    "read_phenotypes",
    "reproduce",
    "show_progress",
    "simulate",
    "stream_genotypes",
    "write_bed",
    "write_score_files",
]
