"""The `labels` command and its subcommands."""

from dataclasses import asdict
from pathlib import Path

import click

from workbench.cli import options
from workbench.cli.options import examples, open_store
from workbench.cli.output import say, show, show_json, write
from workbench.text import plural, visible


@click.group(epilog=examples("labels export > labels.jsonl", "labels import labels.jsonl"))
def labels() -> None:
    """Export or import labels, and compare the scorings with them."""


@labels.command(epilog=examples("labels export > labels.jsonl"))
@click.argument("file", type=options.FILE, required=False)
@options.stack(options.output, options.database)
def export(file: Path | None, output: Path | None) -> None:
    """Write every label as JSON Lines."""
    from workbench.transfer.labels import label_lines

    write(label_lines(open_store(write=False)), file or output)


@labels.command("import", epilog=examples("labels import labels.jsonl --theirs"))
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@click.option("--theirs", is_flag=True, help="If labels conflict, use the one in the file. Default: keep yours.")
@options.database
def import_(files: tuple[Path, ...], theirs: bool) -> None:
    """Merge exported labels, and report conflicts."""
    from workbench.config import load_config
    from workbench.engine.grading.labelling import author_of
    from workbench.transfer.labels import import_labels

    store = open_store()
    for path in files:
        merge = import_labels(store, path, theirs, say, author_of(load_config()))
        write(f"{visible(line)}.\n" for line in (*merge.conflicts, f"{path}: {merge.counts()}"))


@labels.command(epilog=examples("labels agreement", "labels agreement 3"))
@click.argument("runs", nargs=-1, type=int)
@options.stack(options.listing_format, options.database)
def agreement(runs: tuple[int, ...], format: str) -> None:
    """Show how well each scoring agrees with the labels.

    The agreement between people (Cohen's kappa) is shown too.
    """
    from workbench.analysis.agreement import agreements
    from workbench.reports.listing import agreement_blocks
    from workbench.store.runs import get_run
    from workbench.store.selection import Selection

    store = open_store(write=False)
    found, between = agreements(store, Selection(runs=tuple(get_run(store, run).id for run in runs)))
    if format == "json":  # programs written for 0.1 expect a list, so each row includes `between`
        show_json([asdict(one) | {"between": list(map(asdict, between))} for one in found])
    else:
        show(*agreement_blocks(found, between), store=store)


@labels.command(epilog=examples("labels corrections > corrections.jsonl"))
@options.stack(options.output, options.database)
def corrections(output: Path | None) -> None:
    """Write the corrected expected answers as JSON Lines."""
    from workbench.transfer.labels import correction_lines

    lines = list(correction_lines(open_store(write=False)))
    write(lines, output)
    if not lines:
        say("No expected answer has been corrected.")


@labels.command(epilog=examples("labels phrases", "labels phrases --add"))
@click.option("--add", is_flag=True, help="Add the phrases to the config file, and score every run again.")
@options.stack(options.listing_format, options.database)
def phrases(add: bool, format: str) -> None:
    """List rejection and error phrases that the scoring misses.

    The phrases are taken from responses that you have labelled.
    """
    from workbench.config import load_config, save_phrases
    from workbench.engine.grading.phrase_suggestions import suggest_phrases, verdicts_changed
    from workbench.engine.grading.rescoring import rescore
    from workbench.reports.blocks import Table
    from workbench.store.selection import Selection

    store = open_store(write=add)
    settings = load_config().phrases
    suggestions = suggest_phrases(store, settings)
    rows = [
        asdict(suggestion) | {"changes": verdicts_changed(store, suggestion, settings)} for suggestion in suggestions
    ]
    if format == "json":
        show_json(rows)
    elif rows:
        cells = [[str(value) for value in row.values()] for row in rows]
        show(Table(["kind", "phrase", "labels", "verdicts changed"], cells, numeric=(2, 3)))
    else:
        say("No missing phrases were found in the labelled responses.")
    if add and suggestions:
        for suggestion in suggestions:
            settings = suggestion.added_to(settings)
        save_phrases(settings)
        _, changed = rescore(store, Selection(), settings)
        say(f"Added {plural(len(suggestions), 'phrase')}; {plural(changed, 'verdict')} changed.")


COMMANDS = (labels,)
