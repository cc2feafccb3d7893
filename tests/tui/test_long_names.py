"""On a small screen, models with long and similar names can still be told apart."""

import re

import pytest

from tests.support.driving import opened
from workbench.reports.blocks import Name, Table
from workbench.reports.layout import table_lines
from workbench.reports.names import ModelNames
from workbench.tui.style import look

MODELS = [f"groq:support-pipeline-with-reranker-{ending}" for ending in ("fast-v1", "fast-v2", "slow-v3")]
ENDINGS = ["v1", "v2", "v3"]


@pytest.fixture
def runs(server, cli):
    cli("run --task noise --noise 0 --limit 1 -m", MODELS[0])
    cli("run --task noise --noise 0 --limit 1 -m", MODELS[1])
    cli("run --task rejection --limit 1 -m", MODELS[2])
    cli("run --task rejection --limit 1 -m", *MODELS)


def endings_in(line):
    return re.findall(r"v\d", line)


async def test_the_choices_the_runs_and_the_responses_name_every_model(runs):
    async with opened(*MODELS, size=(80, 24)) as tui:
        assert endings_in(tui.text.splitlines()[1]) == ENDINGS

        await tui.press("4")
        newest = next(line for line in tui.text.splitlines() if "▶" in line)
        assert endings_in(newest) == ENDINGS and "rejection" in newest

        await tui.act("grid")
        await tui.press("enter")
        titles = next(line for line in tui.text.splitlines() if line.count("╭") == 3)
        assert endings_in(titles) == ENDINGS


async def test_models_that_cannot_all_be_named_are_counted(server):
    async with opened(*(f"groq:{name}-large-model" for name in "abcdefghijkl"), size=(80, 24)) as tui:
        assert "m 12 models" in tui.text


def test_a_list_of_models_never_shows_two_of_them_alike():
    models = ["groq:longprefixmodel1", "groq:longprefixmodel2"]
    names = ModelNames(models)
    shown = {look.model_list(models, names, width).plain for width in range(5, 40)}
    assert shown == {"longprefixmodel1, longprefixmodel2", "2 models"}


def test_a_shortened_name_keeps_its_start_when_there_is_room():
    names = ModelNames(["groq:alpha-large-v1", "groq:alpha-large-v2", "groq:beta-large-v1", "groq:beta-large-v2"])
    assert [names.abridge(model, 8) for model in names.models] == ["alpha…v1", "alpha…v2", "beta-…v1", "beta-…v2"]


def headings_on_screen(models, width):
    table = Table(["version", *map(Name, models)], [["mine@2", *("+8" for _ in models)]], numeric=range(1, 4))
    lines = table_lines(table, width, ModelNames(models), interactive=True)
    return [text for line in lines if "version" in (text := "".join(piece.text for piece in line))]


def test_a_table_shortens_the_models_in_its_headings_before_it_splits():
    (headings,) = headings_on_screen(MODELS, 50)
    assert endings_in(headings) == ENDINGS


def test_a_table_splits_if_shorter_headings_would_look_alike():
    parts = headings_on_screen(["groq:averylongprefixmodel1", "groq:averylongprefixmodel2"], 40)
    assert [part.split()[1] for part in parts] == ["averylongprefixmodel1", "averylongprefixmodel2"]


FAMILY = [
    "python:support_pipeline:answer_with_reranker_top5_and_long_reasoning_v1",
    "python:support_pipeline:answer_with_reranker_top9_and_long_reasoning_v1",
    "python:support_pipeline_new:answer_with_reranker_top5_and_long_reasoning_v1",
    "groq:support-pipeline-with-reranker-8b-and-long-reasoning",
    "groq:support-pipeline-with-reranker-70b-and-long-reasoning",
]


def test_long_names_that_differ_in_the_middle_are_shortened_to_the_words_that_differ():
    assert list(map(ModelNames(FAMILY).short, FAMILY)) == [
        "answer…top5…",
        "answer…top9…",
        "new:answer…top5…",
        "support…8b…",
        "support…70b…",
    ]


def test_a_shortened_name_could_not_be_taken_for_a_model_outside_the_list():
    names = ModelNames(["groq:alpha-large-v1", "groq:alpha-small-v1", "groq:alpha-small-v2"])
    assert [names.abridge("groq:alpha-small-v1", width) for width in (6, 14)] == [None, "alpha-small-v1"]
    assert names.abridge("groq:alpha-small-v2", 6) == "alp…v2"


async def test_the_model_picker_shows_a_long_name_in_full(server):
    async with opened(FAMILY[3], size=(80, 24)) as tui:
        await tui.press("m")
        assert FAMILY[3] in tui.text
