"""Letting a model rewrite a prompt: once, or in a whole search."""

from collections.abc import Generator
from dataclasses import replace

from textual.app import App

from workbench.analysis.prompt_failures import failures_of
from workbench.analysis.prompt_search import SearchResult
from workbench.engine.execution.adhoc_requests import AdhocRequests
from workbench.engine.optimizing.proposals import failures_to_show, length_limit, proposed_prompt, writer_messages
from workbench.engine.optimizing.screening import Screening
from workbench.engine.optimizing.search import PromptSearch, writer_job
from workbench.engine.optimizing.space import USUAL_BUDGET, search_space
from workbench.engine.planning.estimate_blocks import estimate_blocks
from workbench.engine.planning.plan import Question, check_models
from workbench.errors import WorkbenchError
from workbench.records import Prompt, RunSpec
from workbench.reports.blocks import Paragraph
from workbench.reports.prompt_search import search_blocks
from workbench.store.database import Store
from workbench.suites import TASKS
from workbench.suites.prompts import template_key
from workbench.transfer.prompts import load_prompt
from workbench.tui.dialogs.base import BlocksNotice, ConfirmBlocks
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.models import ModelPicker
from workbench.tui.dialogs.options import typed_list
from workbench.tui.state.runner import Say, Work
from workbench.tui.state.setup import Setup
from workbench.tui.state.workspace import Workspace


async def _pick_writer(app: App[None], workspace: Workspace) -> str | None:
    spec = workspace.choices.spec
    likely = tuple(dict.fromkeys(filter(None, (spec.writer, workspace.choices.judge, *spec.models))))
    return await app.push_screen_wait(ModelPicker("The writer of the new prompt", workspace.config, likely))


async def suggest_prompt(
    app: App[None], workspace: Workspace, setup: Setup, name: str, question: Question
) -> Prompt | None:
    """Ask a writer once for a better version of a prompt, from its failures on the development questions."""
    prompt = load_prompt(name, workspace.store)
    key = template_key(prompt, question.sample, question.condition)
    found, _ = await workspace.read(
        lambda store: failures_of(store, prompt, setup.condition.task, setup.development_keys)
    )
    failures = [result for result in found if template_key(prompt, result.sample, result.cell.condition) == key]
    if not failures:
        raise WorkbenchError("B has no failure for the writer to read. Press r or R to run it first.")
    writer = await _pick_writer(app, workspace)
    if not writer:
        return None
    spec = RunSpec((writer,), writer=writer)
    template = prompt.templates[key]
    limit = length_limit(template.system)
    tasks = [
        TASKS[task] for task in dict.fromkeys([*(one.cell.condition.task for one in failures), setup.condition.task])
    ]
    turn = workspace.suggestions_made
    workspace.suggestions_made += 1
    job = writer_job(
        spec, workspace.config, writer_messages(prompt, key, tasks, failures_to_show(failures, turn), limit), turn
    )
    asked: list[AdhocRequests] = []

    def steps(store: Store, say: Say) -> Generator[Work, None, None]:
        check_models(spec, workspace.config)
        asked.append(AdhocRequests(store, [job], spec, workspace.config, say))
        yield asked[0]

    reply = asked[0].responses.get(job.id) if await workspace.carry_out(steps) else None
    if reply is None:
        return None
    if reply.error or reply.truncated:
        raise WorkbenchError(f"The writer gave no instruction: {reply.error or 'its reply was cut off'}.")
    draft = proposed_prompt(prompt, key, reply.raw)
    screening = Screening(list(setup.whole.dataset), " ".join(template.parts.values()), limit)
    if fault := await workspace.read(lambda _: screening.fault_of(draft.templates[key].system)):
        raise WorkbenchError(f"The suggestion was discarded, because {fault}. Ask again for another.")
    return replace(draft, note=f"suggested by {writer}")


async def run_search(
    app: App[None], workspace: Workspace, spec: RunSpec, run_id: int | None = None
) -> SearchResult | None:
    """Show a search's budget, carry it out or resume it, and show the outcome."""
    space = await workspace.read(lambda store: search_space(store, spec, workspace.config))
    searching = PromptSearch(space, workspace.config, run_id)
    blocks = [Paragraph(space.description), *estimate_blocks(await workspace.read(searching.estimate))]
    if not await app.push_screen_wait(ConfirmBlocks("Start the search?", blocks, workspace.names)):
        return None
    await workspace.carry_out(searching.steps)
    if searching.result.run_id:
        await app.push_screen_wait(BlocksNotice("The search", list(search_blocks(searching.result)), workspace.names))
    return searching.result


async def start_search(app: App[None], workspace: Workspace, setup: Setup) -> SearchResult | None:
    writer = await _pick_writer(app, workspace)
    if not writer:
        return None
    chosen = setup.spec
    start = RunSpec(
        chosen.models,
        chosen.data,
        prompts=chosen.prompts[:1],
        factors=chosen.factors,
        parameters=chosen.parameters,
        reading=chosen.reading,
    )
    specs = [
        replace(start, writer=writer, limit=chosen.limit, concurrency=chosen.concurrency, max_cost=chosen.max_cost)
    ]

    async def accept(budget: str, tasks: str) -> None:
        spec = specs[0].changed(budget=budget or None, tasks=typed_list(tasks))
        await workspace.read(lambda store: search_space(store, spec, workspace.config))  # an error is shown in the form
        specs[0] = spec

    fields = [
        Field(
            "budget", hint=str(USUAL_BUDGET), about="The most requests that the search may make, the writer's included."
        ),
        Field("tasks", hint="all together", about="On one task alone, a prompt can win by giving up the others."),
    ]
    if not await app.push_screen_wait(Form("Search for a better prompt", fields, accept)):
        return None
    return await run_search(app, workspace, specs[0])
