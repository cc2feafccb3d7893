"""The dialog that suggests phrases from labelled responses that the scoring missed."""

from textual.app import App

from workbench.engine.grading.phrase_suggestions import Suggestion, suggest_phrases, verdicts_changed
from workbench.errors import WorkbenchError
from workbench.store.database import Store
from workbench.store.selection import Selection
from workbench.text import plural
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.state.workspace import Workspace


async def offer_phrases(app: App[None], workspace: Workspace) -> None:
    settings = workspace.config.phrases

    def with_effects(store: Store) -> list[tuple[Suggestion, int]]:
        return [(one, verdicts_changed(store, one, settings)) for one in suggest_phrases(store, settings)]

    offered = await workspace.read(with_effects)
    if not offered:
        raise WorkbenchError("No missing phrases were found in the responses that you labelled.")
    options = [
        Option(str(index), f"{suggestion.kind}; would change {plural(changes, 'verdict')}", f'"{suggestion.phrase}"')
        for index, (suggestion, changes) in enumerate(offered)
    ]
    picked = await app.push_screen_wait(Picker("Add which phrase to the scoring?", options))
    if picked is None:
        return
    taught = offered[int(picked)][0].added_to(settings)
    app.notify(f"Added the phrase. {await workspace.rescore(Selection(), taught)}")
