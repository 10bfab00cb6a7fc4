"""The values that Wimmer et al. (2013), Genetics 195:573, report, with their standard errors."""

from typing import Any


def _cells(keys: list[Any], values: str) -> dict[Any, tuple[float, float]]:
    numbers = [float(number) for number in values.split()]
    return dict(zip(keys, zip(numbers[::2], numbers[1::2], strict=True), strict=True))


TABLE_1 = {
    (data, measure): value
    for measure, values in {
        "individuals": (413, 254, 199),
        "markers": (36_901, 2056, 215_908),
        "chromosomes": (12, 21, 5),
        "kb between neighbours": (10.1, None, 0.55),
        "minor allele frequency": (0.26, 0.20, 0.24),
        "r2 of neighbours": (0.39, None, 0.26),
    }.items()
    for data, value in zip(("rice", "wheat", "arabidopsis"), values, strict=True)
}

TABLE_2 = _cells(
    [
        (d, method, c)
        for d in (0.1, 0.25, 0.5, 1.0)
        for method in ("LASSO", "Elastic net", "RR-BLUP")
        for c in (0.1, 0.25, 0.5, 1.0)
    ],
    """
    .69 .02  .41 .02  .20 .05  .09 .04
    .62 .02  .35 .03  .19 .03  .09 .03
    .20 .03  .21 .03  .22 .03  .22 .03
    .73 .01  .46 .02  .29 .03  .13 .05
    .73 .01  .48 .03  .33 .02  .19 .02
    .38 .01  .35 .01  .34 .02  .34 .01
    .77 .01  .57 .02  .39 .02  .26 .02
    .76 .01  .60 .01  .43 .01  .31 .01
    .47 .01  .48 .01  .49 .01  .48 .01
    .79 .003 .68 .01  .52 .01  .42 .02
    .80 .004 .67 .004 .54 .01  .45 .01
    .61 .01  .62 .01  .61 .01  .60 .01
    """,
)

# The columns that are looked for in the records of each of the paper's data sets.
TRAITS = {
    "rice": ["flowering_time_at_aberdeen", "plant_height", "panicle_length", "seed_length"],
    "wheat": ["yield", "thousand_kernel_weight", "days_to_heading"],
    "arabidopsis": ["ft_field", "ft_diameter_field", "fri", "width_10"],
}

TABLE_3 = _cells(
    [
        (data, trait, method)
        for data, traits in TRAITS.items()
        for trait in traits
        for method in ("LASSO", "Elastic net", "BayesB", "RR-BLUP")
    ],
    """
    .46 .013 .52 .011 .59 .006 .59 .007
    .71 .005 .73 .003 .76 .002 .76 .002
    .60 .004 .61 .007 .66 .006 .66 .006
    .75 .003 .78 .003 .75 .003 .75 .003
    .44 .010 .43 .006 .51 .006 .51 .005
    .48 .010 .48 .011 .55 .004 .55 .004
    .60 .005 .61 .008 .66 .005 .66 .004
    .71 .008 .65 .004 .75 .004 .75 .004
    .47 .012 .49 .016 .51 .006 .51 .007
    .48 .020 .36 .026 .41 .014 .41 .013
    .46 .024 .49 .010 .44 .009 .43 .009
    """,
)

TABLE_4 = _cells(
    [
        (h2, qtl, data, method)
        for h2 in (0.1, 0.5, 0.9)
        for qtl in (1, 10, 100)
        for data in TRAITS
        for method in ("BayesB", "RR-BLUP")
    ],
    """
    .16 .035 .17 .033  .17 .021 .18 .020  .08 .038 .06 .030
    .26 .025 .26 .021  .14 .023 .13 .018  .07 .025 .08 .032
    .30 .012 .30 .014  .13 .034 .22 .022  .09 .031 .09 .038
    .68 .012 .56 .032  .68 .008 .50 .021  .64 .027 .27 .035
    .65 .006 .65 .008  .50 .012 .47 .014  .33 .024 .27 .015
    .71 .004 .71 .004  .48 .027 .55 .023  .29 .030 .27 .034
    .94 .003 .81 .018  .94 .002 .75 .020  .94 .003 .43 .039
    .94 .001 .88 .014  .93 .003 .74 .008  .92 .009 .51 .029
    .94 .002 .94 .002  .78 .019 .83 .015  .47 .030 .50 .028
    """,
)
