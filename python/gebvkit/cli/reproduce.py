from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.console import note
from gebvkit.cli.methods import typed
from gebvkit.cli.options import Scheduler, Seed, Threads
from gebvkit.display import as_text
from gebvkit.errors import InputError

_MOST_ROWS = 60


def reproduce(
    name: Annotated[str | None, Argument(help="A study, such as wimmer-table-2.")] = None,
    listing: Annotated[bool, Option("--list", help="Show the studies and their settings.")] = False,
    output: Annotated[
        Path, Option("--output", "-o", help="A folder for the table, figure and finished cells.")
    ] = Path("studies"),
    data: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=GENOTYPES[,RECORDS]",
            help="Name the papers' own data rice, wheat, arabidopsis or mice.",
        ),
    ] = None,
    quick: Annotated[bool, Option("--quick", help="A small version.")] = False,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="SETTING=VALUE", help="Write a list as a+b.")
    ] = None,
    seed: Seed = 1,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Run an experiment of Usai et al. (2009) or Wimmer et al. (2013). A killed run resumes."""
    from gebvkit.io.destinations import check_outputs
    from gebvkit.report.reproduce import STUDIES, outputs_of, settings_of

    if listing or name is None:
        for key, study in STUDIES.items():
            needs = f"; needs {study.needs}" if study.needs else ""
            print(f"{key:<16} {study.title}{needs}\n{'':<16} --set {', '.join(settings_of(key))}")
        return
    inputs = [
        Path(f) for _, files in map(_assignment, data or ()) for f in files.split(",", 1) if f
    ]
    check_outputs(outputs_of(name, output), inputs, folder=output)
    sets = {}
    for label, files in map(_assignment, data or ()):
        genotypes, _, records = files.partition(",")
        sets[label] = gk.read_genotypes(genotypes), gk.read_phenotypes(records) if records else None
    changes = {
        key.replace("-", "_"): typed(value) for key, value in map(_assignment, settings or ())
    }
    with gk.cluster(scheduler), gk.show_progress():
        table = gk.reproduce(
            name, output, data=sets, quick=quick, random_state=seed, n_jobs=threads, **changes
        )
    if len(table) > _MOST_ROWS:
        table = table[table["paper"].notna()] if "paper" in table else table[:0]
    if len(table):
        print(as_text(table))
    note(f"The whole table and the figure are {output / name}.csv and .png.")


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not value:
        raise InputError(f'write NAME=VALUE, not "{text}".')
    return name, value
