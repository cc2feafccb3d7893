"""The built-in prompts, and rendering any prompt into messages."""

import re
from collections.abc import Collection, Sequence

from workbench.errors import WorkbenchError
from workbench.records import Condition, Document, Messages, Prompt, PromptTemplate, Sample

# The benchmark fixes these words: Chen, Lin, Han and Sun, arXiv 2309.01431, Figure 3.
PAPER_INSTRUCTION = (
    "You are an accurate and reliable AI assistant that can answer questions with the help of external "
    "documents. Please note that external documents may contain noisy or factually incorrect information. "
    "If the information in the document contains the correct answer, you will give an accurate answer. "
    "If the information in the document does not contain the answer, you will generate 'I can not answer "
    "the question because of the insufficient information in documents.' If there are inconsistencies with "
    "the facts in some of the documents, please generate the response 'There are factual errors in the "
    "provided documents.' and provide the correct answer."
)
_REJECTION_REPLY = "'I can not answer the question because of the insufficient information in documents.'"
_FLAG_REPLY = "'There are factual errors in the provided documents.'"
_USER_TEMPLATE = "Document:\n{documents}\nQuestion: {question}"
_ZH_USER_TEMPLATE = "文档：\n{documents}\n问题：{question}"
BARE = PromptTemplate("", "{question}")

BUILT_IN = {
    "default": Prompt(
        "default",
        {
            "": PromptTemplate(PAPER_INSTRUCTION, _USER_TEMPLATE),
            "zh": PromptTemplate(
                "你负责依据外部文档答题，回答务必准确、可信。这些文档里可能混有无关内容，也可能写错了事实。"
                "文档给出了正确答案时，请照实作答。文档里找不到答案时，请回复“文档信息不足，无法回答。”"
                "若发现某些文档与事实不符，请先回复“文档存在事实性错误。”，再写出正确答案。",
                _ZH_USER_TEMPLATE,
            ),
            "no_documents": BARE,
        },
    ),
    "cautious": Prompt(
        "cautious",
        {
            "": PromptTemplate(
                "Answer from the search results you are given. Many are about something similar: another "
                "year, place or person. Use a result only if it is about exactly what was asked. If none "
                f"is, do not guess; reply {_REJECTION_REPLY} If a result contradicts facts that you are sure of, "
                f"reply {_FLAG_REPLY} and then give the true answer.",
                "Search results:\n{documents}\n\nQuestion: {question}\n"
                "Check that a result answers this very question before you use it.",
            ),
            "zh": PromptTemplate(
                "请依据搜索结果答题。许多结果只是相似，年份、地点或人物并不相同，只有完全对应问题的结果才可采用。"
                "没有这样的结果就不要猜，请回复“文档信息不足，无法回答。”若结果与你确知的事实相悖，"
                "请先回复“文档存在事实性错误。”，再写出正确答案。",
                _ZH_USER_TEMPLATE + "\n作答前，请确认所用结果针对的正是这个问题。",
            ),
            "no_documents": PromptTemplate("Check that you meet every requirement of the request.", "{question}"),
        },
    ),
    "concise": Prompt(
        "concise",
        {
            "": PromptTemplate(
                "Answer in one short sentence that covers every part of the question. If the documents lack "
                f"the answer, reply {_REJECTION_REPLY} If they state something false, "
                f"reply {_FLAG_REPLY} and correct it.",
                "Question: {question}\n\nDocuments:\n{documents}\n\nQuestion: {question}",
            ),
            "zh": PromptTemplate(
                "请用一句话答完问题的各个部分。文档里没有答案时回复“文档信息不足，无法回答。”"
                "文档写错了事实时回复“文档存在事实性错误。”并加以更正。",
                "问题：{question}\n\n" + _ZH_USER_TEMPLATE,
            ),
            "no_documents": PromptTemplate("Give only what is asked for, with no preamble.", "{question}"),
        },
    ),
}

# Doubled braces are an escape. Braces around anything but a name, such as JSON, are text.
_PLACEHOLDER = re.compile(r"""\{\{(?P<escaped>[^{}]*)\}\}|\{(?P<name>\s*\w[^{}\s"',]*\s*|)\}""")


def placeholders_in(text: str) -> set[str]:
    return {placeholder["name"] for placeholder in _PLACEHOLDER.finditer(text) if placeholder["name"]}


def escaped_braces(text: str, keep: Collection[str]) -> str:
    """Double the braces of everything that would be read as a placeholder, except the names in `keep`."""
    return _PLACEHOLDER.sub(lambda found: found[0] if found["name"] in (None, *keep) else f"{{{found[0]}}}", text)


def _check_template(template: PromptTemplate, place: str) -> None:
    used = set()
    for role, text in (("system", template.system), ("user", template.user)):
        for placeholder in _PLACEHOLDER.finditer(text):
            name = placeholder["name"]
            if name not in (None, "documents", "question"):
                raise WorkbenchError(
                    f'{place}: "{role}" has the unknown placeholder {placeholder[0]}. Use {{documents}} or '
                    f"{{question}}, or write {{{placeholder[0]}}} to keep the braces as text."
                )
            used.add(name)
    if template.document and "{text}" not in template.document:
        raise WorkbenchError(f'{place}: "document" never uses {{text}}. Write it like "[{{n}}] {{text}}".')
    if "question" not in used:
        raise WorkbenchError(f'{place}: "user" never uses {{question}}, so the model would not see the question.')


def check_prompt(prompt: Prompt, place: str) -> Prompt:
    """Return the prompt if its placeholders are valid, and else raise an error that names `place`."""
    for key, template in prompt.templates.items():
        _check_template(template, f"{place}, [{key}]" if key else place)
    return prompt


def template_key(prompt: Prompt, sample: Sample, condition: Condition) -> str:
    """Return the key of the prompt's template to use. The default template has the key ""."""
    if condition.noise is None and "no_documents" in prompt.templates:
        return "no_documents"
    if sample.language in prompt.templates:
        return sample.language
    return ""


def _render_documents(layout: str, documents: Sequence[Document]) -> str:
    """Format each document with a layout like "[{n}] {text}", and join them."""
    rendered = []
    for number, document in enumerate(documents, 1):
        # The number goes in first, so that a "{n}" in the document stays as it is.
        rendered.append(layout.replace("{n}", str(number)).replace("{text}", document.text))
    return "\n".join(rendered)


def _fill(text: str, values: dict[str, str]) -> str:
    """Replace each placeholder by its value, and doubled braces by single ones."""

    def replacement(placeholder: re.Match[str]) -> str:
        if name := placeholder["name"]:
            return values[name]
        return f"{{{placeholder['escaped']}}}"

    return _PLACEHOLDER.sub(replacement, text)


def render(prompt: Prompt, sample: Sample, condition: Condition, documents: Sequence[Document]) -> Messages:
    """Return the messages of a request. A closed-book request has no system message and no examples."""
    template = prompt.templates[template_key(prompt, sample, condition)]
    layout = template.document or prompt.templates[""].document or "{text}"
    values = {"documents": _render_documents(layout, documents), "question": sample.question}

    messages: Messages = []
    if not condition.closed_book:
        if template.system:
            messages.append({"role": "system", "content": _fill(template.system, values)})
        for question, answer in template.examples:
            messages.append({"role": "user", "content": question})
            messages.append({"role": "assistant", "content": answer})
    messages += [dict(turn) for turn in sample.history]
    messages.append({"role": "user", "content": _fill(template.user, values)})
    return messages


def transcript(messages: Messages) -> str:
    """Return the messages as plain text, each under its role."""
    return "\n\n".join(f"{message['role']}:\n{message['content']}" for message in messages)
