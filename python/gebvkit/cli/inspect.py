from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gebvkit as gk
from gebvkit.cli.genotypes import Reading
from gebvkit.cli.options import GenotypeFile, with_groups
from gebvkit.cli.records import TableReading
from gebvkit.display import as_facts, as_text


@with_groups
def inspect(
    genotypes: GenotypeFile,
    reading: Reading,
    table_reading: TableReading,
    phenotypes: Annotated[Path | None, Argument(help="A table of records.")] = None,
    pedigree: Annotated[Path | None, Option(help="A pedigree.")] = None,
    model: Annotated[Path | None, Option(help="A model whose markers to look for.")] = None,
) -> None:
    """Summarise files, and how their ids and markers match."""
    from gebvkit.data import summaries

    records = table_reading.read(phenotypes) if phenotypes else None
    markers = gk.load(model).markers_ if model else None
    calls = reading.read(
        genotypes,
        known_samples=() if records is None else records.index,
        known_markers=() if markers is None else markers.index,
    )
    sections: dict[str, Any] = {}
    if calls is not None:
        sections[f"Genotypes: {genotypes}"] = as_facts(summaries.of_genotypes(calls))
        if markers is not None:
            sections[f"Model: {model}"] = as_facts(summaries.of_matching(markers, calls))
    if records is not None:
        facts = {"rows": len(records)} | summaries.of_ids(records.index, calls)
        sections[f"Records: {phenotypes}"] = (
            f"{as_facts(facts)}\n\n{as_text(summaries.of_columns(records))}"
        )
    if pedigree:
        ancestry = gk.read_pedigree(pedigree)
        sections[f"Pedigree: {pedigree}"] = as_facts(
            summaries.of_ids(ancestry.ids, calls) | summaries.of_pedigree(ancestry)
        )
    print("\n\n".join(f"{title}\n{text}" for title, text in sections.items()))
