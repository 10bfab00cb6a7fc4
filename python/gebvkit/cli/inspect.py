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
    model: Annotated[Path | None, Option(help="A model whose markers to look for.")] = None,
) -> None:
    """Summarise files, and how their ids and markers match."""
    from gebvkit.data import summaries

    fitted = gk.load(model) if model else None
    calls, records, ancestry = table_reading.read(reading, genotypes, phenotypes, model=fitted)
    sections: dict[str, Any] = {}
    if calls is not None:
        sections[f"Genotypes: {genotypes}"] = as_facts(summaries.of_genotypes(calls))
        if fitted is not None:
            sections[f"Model: {model}"] = as_facts(summaries.of_matching(fitted.markers_, calls))
    if records is not None:
        facts = {"rows": len(records)} | summaries.of_ids(records.index, calls)
        sections[f"Records: {phenotypes}"] = (
            f"{as_facts(facts)}\n\n{as_text(summaries.of_columns(records))}"
        )
    if ancestry is not None:
        sections[f"Pedigree: {table_reading.pedigree}"] = as_facts(
            summaries.of_ids(ancestry.ids, calls) | summaries.of_pedigree(ancestry)
        )
    print("\n\n".join(f"{title}\n{text}" for title, text in sections.items()))
