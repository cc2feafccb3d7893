"""`labels export|import|agreement`."""

from dataclasses import asdict
from pathlib import Path

import click

from workbench.cli import options
from workbench.cli.options import examples, open_store
from workbench.cli.output import say, show, show_json, write
from workbench.text import plural, visible


@click.group(epilog=examples("labels export > labels.jsonl", "labels import labels.jsonl"))
def labels() -> None:
    """Move labels between databases, and measure the scorings by them."""


@labels.command(epilog=examples("labels export > labels.jsonl"))
@click.argument("file", type=options.FILE, required=False)
@options.stack(options.output, options.database)
def export(file: Path | None, output: Path | None) -> None:
    """Write every label as JSON Lines."""
    from workbench.transfer.labels import label_lines

    write(label_lines(open_store(write=False)), file or output)


@labels.command("import", epilog=examples("labels import labels.jsonl --theirs"))
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@click.option("--theirs", is_flag=True, help="Where labels conflict, take the file's. Default: keep yours.")
@options.database
def import_(files: tuple[Path, ...], theirs: bool) -> None:
    """Merge exported labels, and report conflicts."""
    from workbench.transfer.labels import import_labels

    store = open_store()
    for path in files:
        merge = import_labels(store, path, theirs, say)
        counts = f"{merge.added:,} added, {merge.unchanged:,} already here, {plural(len(merge.conflicts), 'conflict')}"
        write(f"{visible(line)}.\n" for line in (*merge.conflicts, f"{path}: {counts}"))


@labels.command(epilog=examples("labels agreement"))
@options.stack(options.listing_format, options.database)
def agreement(format: str) -> None:
    """Precision, recall and kappa of each scoring against the labels."""
    from workbench.analysis.agreement import agreements
    from workbench.reports.listing import agreement_blocks
    from workbench.store.results import labelled_scores
    from workbench.store.selection import Selection

    found = list(agreements(labelled_scores(open_store(write=False), Selection())))
    if format == "json":
        show_json([asdict(one) for one in found])
    else:
        show(*agreement_blocks(found))


COMMANDS = (labels,)
