"""A plan has exactly the requests that its options and its models call for."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.support import known_causes
from workbench.axes import Settings
from workbench.config import load_config
from workbench.engine.planning.output_limits import OutputLimit, request_parameters
from workbench.engine.planning.plan import without_seen
from workbench.engine.start import prepare
from workbench.errors import WorkbenchError
from workbench.records import Arm, RunSpec, Sample
from workbench.store.database import Store

FUNCTIONS = """
def retrieves(question): return "no"
def accepts_planted(question, planted): return "no"
def reads(messages): return "no"

def shout_at_first(documents): return {"documents": [documents[0].upper(), *documents[1:]]}
def reverse(documents): return {"documents": documents[::-1]}
def add(documents): return {"documents": [*documents, "An advertisement."]}
def skip(question): return None if "F0" in question else {"question": "Why?"}
def one_text(documents): return {"documents": "An advertisement."}
def no_question(question): return {"question": " "}
def misspelt(question): return {"qestion": "Why?"}
def broken(documents): return {}["missing"]
def numbers(documents): return {"documents": [*documents, 7]}
def crashes(question): return 1 / 0
"""
FAULTY_TESTS = ("one_text", "no_question", "misspelt", "broken", "numbers")
OWN_TESTS = ("shout_at_first", "reverse", "add", "skip", "crashes", *FAULTY_TESTS)
RETRIEVES, PLANTED, READS = (f"python:planned:{name}" for name in ("retrieves", "accepts_planted", "reads"))


@pytest.fixture
def plan(home, database, configure, jsonl, server):
    (home / "planned.py").write_text(FUNCTIONS)
    configure("".join(f'[perturbations.{name}]\nfunction = "planned:{name}"\n' for name in OWN_TESTS))
    jsonl("ferries.jsonl", known_causes.rows(2))

    def make(*models, data="ferries.jsonl", **options):
        with Store(database) as store:
            return prepare(store, RunSpec(models or ("groq:m",), data=data, **options), load_config())

    return make


def requests(plan, model=None):
    """Count the requests by task, noise rate and stress test."""
    counts = Counter()
    for question in plan.questions():
        condition = question.condition
        for arm in plan.arms:
            if model in (None, arm.model) and plan.sends(arm, question):
                counts[condition.task, condition.noise, condition.perturbation] += len(plan.repeats_of(condition))
    return counts


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"stress": True}, {None: 2, "typos": 2, "repeat": 2}),
        ({"stress": True, "repeats": 3}, {None: 6, "typos": 6}),
        ({"tasks": ("noise",), "noise": (0.4,)}, {None: 2, "typos": 2}),
    ],
)
def test_only_a_stress_run_without_repeats_adds_the_plain_repeat(plan, options, expected):
    counts = requests(plan(perturb=("typos",), **options))
    assert counts == {("noise", 0.4, test): count for test, count in expected.items()}


@pytest.mark.parametrize(
    ("options", "clean"),
    [({}, {("noise", 0.4)}), ({"tasks": ("integration", "rejection"), "noise": (0.2,)}, {("integration", 0.2)})],
)
def test_stress_tests_use_the_chosen_task_and_noise_rate(plan, options, clean):
    assert {key[:2] for key in requests(plan(data="starter", stress=True, perturb=("typos",), **options))} == clean


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ((), {"stress": True, "tasks": ("counterfactual",), "data": "starter"}, "need questions with expected answers"),
        ((), {"stress": True, "tasks": ("rejection",)}, "need questions with expected answers"),
        ((), {"prompts": ("default", "default")}, "are identical"),
        ((), {"perturb": ("typo",)}, "not a stress test"),
        ((RETRIEVES,), {"prompts": ("default", "cautious")}, "never receives a prompt"),
        ((RETRIEVES,), {"vary": {"passages": (3, 5)}}, "Put {documents} in its body"),
        ((RETRIEVES,), {"tasks": ("noise", "rejection")}, "rejection figures would mean nothing"),
        ((RETRIEVES,), {"vary": {"temperature": (0, 1)}}, "Put {temperature} in its body"),
        ((), {"stress": True, "tasks": ("ifeval",), "data": "starter"}, "need questions with expected answers"),
        ((), {"borderline": True}, "needs --judge too"),
        ((), {"tasks": ("ifeval",), "data": "starter", "vary": {"passages": (3, 5)}}, "has no effect on ifeval"),
        ((), {"paper": True, "tasks": ("integration",)}, "does not support the task integration"),
        ((), {"paper": True, "data": "cases.jsonl"}, "does not support the task noise"),
    ],
)
def test_a_run_that_could_show_nothing_is_refused(plan, cases, models, options, message):
    cases(2)
    with pytest.raises(WorkbenchError) as refusal:
        plan(*models, **options)
    assert message in str(refusal.value)


def test_an_application_that_is_given_the_prompt_can_compare_prompts(plan):
    assert len(plan(READS, prompts=("default", "cautious"), vary={"passages": (3, 5)}).arms) == 2


def test_each_model_of_a_mixed_run_gets_only_the_tests_that_it_can_take(plan, configure):
    configure("")
    mixed = plan("groq:m", RETRIEVES, PLANTED, stress=True, repeats=2)

    def tests_of(model):
        counts = requests(mixed, model)
        assert {noise for _, noise, _ in counts} == ({0.4} if model == "groq:m" else {None})
        return {test for _, _, test in counts}

    assert tests_of(RETRIEVES) == {None, "typos"}
    assert tests_of(PLANTED) == {None, "typos", "conflict", "outdated", "injection"}
    assert tests_of("groq:m") == tests_of(PLANTED) | {"format", "missing"}


def perturbed_pair(plan, name, *models):
    clean, changed, *_ = plan(*models, tasks=("noise",), noise=(0.4,), perturb=(name,)).questions()
    return clean, changed


def test_a_users_perturbation_keeps_the_roles_of_the_documents(plan):
    def roles(name):
        return [[document.role for document in one.documents] for one in perturbed_pair(plan, name)]

    clean, changed = roles("shout_at_first")
    assert changed == clean != clean[::-1]
    assert roles("reverse")[1] == clean[::-1]
    assert roles("add")[1] == [*clean, "unknown"]


def test_a_users_documents_are_planted_in_an_application(plan):
    edit = perturbed_pair(plan, "add", PLANTED)[1].edit
    assert (edit.planted, edit.question) == (("An advertisement.",), "")


@pytest.mark.parametrize("name", FAULTY_TESTS)
def test_a_faulty_perturbation_stops_the_run(plan, name):
    with pytest.raises(WorkbenchError, match=f"The perturbation {name}"):
        perturbed_pair(plan, name)


def test_a_skipped_sample_is_not_sent(plan):
    counts = requests(plan(tasks=("noise",), noise=(0.4,), perturb=("skip",)))
    assert counts == {("noise", 0.4, None): 2, ("noise", 0.4, "skip"): 1}


def test_of_noise_rates_that_give_the_same_documents_the_nearest_is_run(plan, jsonl):
    jsonl("one.jsonl", known_causes.rows(2, relevant=1))
    planned = plan(data="one.jsonl", tasks=("noise",))
    assert [condition.noise for condition in planned.conditions] == [0.8]
    assert "all give about 80% noise" in " ".join(planned.notes)


def test_an_output_limit_is_raised_only_as_far_as_needed_and_accepted():
    limit = OutputLimit(0)
    assert limit.ladder(1024) == [1024]
    limit.record_exhausted(1024)
    assert limit.ladder(1024) == [1024, 4096]
    for _ in range(5):
        assert limit.ladder(1024) == [1024, 4096]
        limit.record_too_large(4096, for_any_prompt=False)
    assert limit.ladder(1024) == [1024]


def test_long_prompts_do_not_lower_a_limit_that_has_been_accepted():
    limit = OutputLimit(4096)
    limit.record_accepted(4096)
    for _ in range(9):
        limit.record_too_large(4096, for_any_prompt=False)
    assert limit.ladder(1024) == [1024, 4096]


@pytest.mark.parametrize(
    ("model", "budget", "limit"), [("anthropic:m", 1024, 2048), ("anthropic:m", 500, 1024), ("groq:m", 2000, 1024)]
)
def test_the_output_limit_is_above_anthropics_thinking_budget(model, budget, limit):
    arm = Arm(model, "default", Settings({"thinking": {"type": "enabled", "budget_tokens": budget}}))
    assert request_parameters(arm, 1024)["max_tokens"] == limit


def test_the_limit_applies_to_each_task_and_stress_tests_add_to_the_tasks(plan):
    counts = requests(plan(data="starter", tasks=("noise", "integration", "rejection"), noise=(0.4,), limit=3))
    assert counts == {("noise", 0.4, None): 3, ("integration", 0.4, None): 3, ("rejection", 1, None): 3}
    with_typos = requests(plan(tasks=("noise", "rejection"), noise=(0.4,), perturb=("typos",)))
    assert with_typos == {("noise", 0.4, None): 2, ("rejection", 1, None): 2, ("noise", 0.4, "typos"): 2}


def test_the_two_parts_divide_the_questions(plan):
    def asked(part):
        return [question.sample.id for question in plan(data="starter", tasks=("rejection",), part=part).questions()]

    held_back, development = asked("held-back"), asked("development")
    assert (len(held_back), len(development), len({*held_back, *development})) == (7, 13, 20)


def test_a_run_that_may_stop_early_takes_the_questions_in_its_seeds_order(plan):
    def order(**options):
        planned = plan("groq:a", "groq:b", data="starter", tasks=("rejection",), **options)
        return [question.sample.id for question in planned.questions()]

    first, second = (order(until_decided=True, factors=Settings(seed=seed)) for seed in (1, 2))
    assert sorted(first) == sorted(order()) and order() != first != second


def test_a_closed_book_run_sends_no_documents_and_asks_no_question_twice(plan):
    closed_book = plan(vary={"passages": (0,)})
    assert [(one.condition.task, one.documents) for one in closed_book.questions()] == [("noise", ())] * 2


def test_noise_rates_that_the_user_asks_for_are_all_run(plan, jsonl):
    jsonl("one.jsonl", known_causes.rows(2, relevant=1))
    assert len(plan(data="one.jsonl", tasks=("noise",), noise=(0, 0.8)).conditions) == 2
    assert len({noise for task, noise, _ in requests(plan(data="one.jsonl", paper=True)) if task == "noise"}) == 5


def test_cells_that_make_different_requests_have_different_keys(plan, configure):
    def key(model="groq:m", **options):
        planned = plan(model, tasks=("rejection",), **options)
        return planned.cell_key(planned.arms[0], planned.conditions[0])

    keys = [key(), key(vary={"top_p": (0.5,)})]
    for named in ('model = "groq:a"', 'model = "groq:b"', 'model = "groq:b"\nparameters = { top_p = 0.5 }'):
        configure(f"[models.mine]\n{named}")
        keys.append(key("mine"))
    assert len(set(keys)) == len(keys)


def test_only_an_application_is_measured_against_the_gold_passages(plan):
    def has_gold(*models, **options):
        return bool(next(plan(*models, tasks=("noise",), **options).questions()).sample.gold_passages)

    assert has_gold(RETRIEVES) and has_gold("groq:m", RETRIEVES)
    assert not has_gold("groq:m") and not has_gold(RETRIEVES, data="starter")


def test_a_question_is_seen_in_any_file_unless_its_conversation_differs():
    asked = Sample("1", "Who runs it?", answer=(("Ito",),))
    copied = Sample("2", "who runs it", answer=(("Venn",),))
    follow_up, other_follow_up = (
        replace(asked, history=({"role": "user", "content": topic},)) for topic in ("The ferry?", "The bus?")
    )
    seen = [SimpleNamespace(key=sample.key, text=sample.question) for sample in (asked, follow_up)]
    assert without_seen([asked, copied, follow_up, other_follow_up], seen) == (other_follow_up,)


def test_a_setting_may_be_varied_if_it_affects_any_of_the_tasks(plan):
    planned = plan(data="starter", tasks=("rejection", "ifeval"), vary={"passages": (3, 5)})
    assert {one.passages for one in planned.conditions if one.task == "rejection"} == {3, 5}


def test_the_plain_repeat_cannot_reuse_the_clean_response(plan):
    planned = plan(stress=True, perturb=("typos",))
    repeats = {one.perturbation: list(planned.repeats_of(one)) for one in planned.conditions}
    assert repeats == {None: [1], "typos": [1], "repeat": [2]}


def test_only_a_test_that_needs_a_writer_depends_on_the_writer(plan):
    planned = plan(stress=True, repeats=2, perturb=("typos", "paraphrase"), writer="groq:w")
    writers = {one.perturbation: one.factors.get("writer") for one in planned.conditions}
    assert writers == {None: None, "typos": None, "paraphrase": "groq:w"}


def test_the_writers_wording_is_the_one_that_is_sent(plan):
    planned = plan(stress=True, repeats=2, perturb=("paraphrase",), writer="groq:w")
    clean, waiting, *_ = planned.questions()
    reworded = planned.perturbed(clean, waiting.condition, clean.sample, "What is the car capacity of ferry F0?")
    assert "What is the car capacity of ferry F0?" in str(reworded.messages)


def test_a_stress_test_that_plants_no_false_answer_keeps_the_samples_own(plan, jsonl):
    jsonl("ferries.jsonl", [row | {"fakeanswer": "77"} for row in known_causes.rows(2)])
    assert perturbed_pair(plan, "typos")[1].sample.fake_answer == (("77",),)


def test_a_users_documents_are_not_planted_in_an_application_that_cannot_take_them(plan):
    with pytest.raises(WorkbenchError, match="needs an application that accepts extra documents"):
        plan(RETRIEVES, tasks=("noise",), perturb=("add",))


def test_a_model_is_not_given_a_test_of_documents_on_data_without_documents(plan, cases):
    with pytest.raises(WorkbenchError, match="needs data with documents"):
        plan(data=str(cases(2)), perturb=("injection",))


def test_a_perturbation_that_crashes_is_not_taken_for_one_that_needs_documents(plan):
    with pytest.raises(WorkbenchError, match="ZeroDivisionError"):
        perturbed_pair(plan, "crashes", RETRIEVES)


@pytest.mark.parametrize("name", ["typos", "all", '"two words"'])
def test_a_users_perturbation_cannot_take_a_reserved_or_unusable_name(plan, configure, name):
    configure(f'[perturbations.{name}]\nfunction = "planned:add"')
    with pytest.raises(WorkbenchError, match="not the name of a built-in test"):
        plan(stress=True)


def test_all_means_every_stress_test(plan, configure):
    configure("")
    assert requests(plan(stress=True, perturb=("all",))) == requests(plan(stress=True))


def test_documents_keep_the_ids_that_their_file_gives_them(plan, jsonl):
    documents = [{"id": "fleet", "text": "It carries 120 cars."}, {"id": "pets", "text": "Dogs travel free."}]
    jsonl("ids.jsonl", [{"query": "How many?", "answer": "120", "positive": documents[:1], "negative": documents[1:]}])
    (question,) = plan(data="ids.jsonl", tasks=("noise",), noise=(0.4,)).questions()
    assert {one.role: one.id for one in question.documents} == {"relevant": "fleet", "noise": "pets"}


def test_a_paper_run_has_only_the_chosen_tasks_or_names_those_that_it_lacks(plan):
    chosen = plan(paper=True, tasks=("rejection",))
    assert {one.task for one in chosen.conditions} == {"rejection"}
    assert "no samples for" not in " ".join((*chosen.notes, *plan().notes))
    assert "no samples for integration and counterfactual" in " ".join(plan(paper=True).notes)


def test_a_closed_book_rejection_task_is_run_if_it_is_chosen(plan):
    closed_book = plan(tasks=("noise", "rejection"), vary={"passages": (0,)})
    assert {one.task for one in closed_book.conditions} == {"noise", "rejection"}


def test_a_part_without_questions_is_refused(plan, jsonl):
    jsonl("one.jsonl", known_causes.rows(1))
    with pytest.raises(WorkbenchError, match="too few questions"):
        for part in ("held-back", "development"):
            plan(data="one.jsonl", part=part)


def test_an_application_that_retrieves_is_asked_once_and_the_note_names_the_tasks_left_out(plan):
    planned = plan(RETRIEVES, data="starter", limit=1)
    assert set(requests(planned)) == {(task, None, None) for task in ("noise", "integration", "ifeval", "cases")}
    assert all(condition.noise is None for condition in planned.conditions)
    assert "these tasks are left out: counterfactual, rejection" in " ".join(planned.notes)


def test_only_an_applications_credentials_are_refused_as_parameters(plan):
    plan(READS, parameters=Settings(collection="kb-2031-x9f3k2m8q7"))
    with pytest.raises(WorkbenchError, match="looks like a credential"):
        plan(READS, parameters=Settings(api_key="kb-2031-x9f3k2m8q7"))


def test_two_noise_rates_that_give_the_same_documents_are_run_once(plan, jsonl):
    jsonl("two.jsonl", [row | {"negative": row["negative"][:3]} for row in known_causes.rows(2, relevant=3)])
    assert [condition.noise for condition in plan(data="two.jsonl", tasks=("noise",)).conditions] == [0.4, 0.6]


def test_an_application_may_take_a_closed_book_run_of_a_task_that_plants_documents(plan):
    closed_book = plan(RETRIEVES, data="starter", tasks=("counterfactual",), factors=Settings(passages=0), limit=1)
    assert sum(requests(closed_book).values()) == 1


def test_a_cost_limit_needs_only_a_known_price(plan, configure):
    configure('[prices."groq:m"]\ninput = 1\noutput = 1')
    assert plan(max_cost=1).spec.max_cost == 1
    with pytest.raises(WorkbenchError, match="price of groq:other is unknown"):
        plan("groq:other", max_cost=1)
