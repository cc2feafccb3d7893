"""The built-in prompts, and rendering any prompt into messages."""

import re
from collections.abc import Sequence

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
_REJECT = "'I can not answer the question because of the insufficient information in documents.'"
_FLAG = "'There are factual errors in the provided documents.'"
_USER = "Document:\n{documents}\nQuestion: {question}"
_ZH_USER = "文档：\n{documents}\n问题：{question}"
BARE = PromptTemplate("", "{question}")

BUILT_IN = {
    "default": Prompt(
        "default",
        {
            "": PromptTemplate(PAPER_INSTRUCTION, _USER),
            "zh": PromptTemplate(
                "你负责依据外部文档答题，回答务必准确、可信。这些文档里可能混有无关内容，也可能写错了事实。"
                "文档给出了正确答案时，请照实作答。文档里找不到答案时，请回复“文档信息不足，无法回答。”"
                "若发现某些文档与事实不符，请先回复“文档存在事实性错误。”，再写出正确答案。",
                _ZH_USER,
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
                f"is, do not guess; reply {_REJECT} If a result contradicts facts that you are sure of, "
                f"reply {_FLAG} and then give the true answer.",
                "Search results:\n{documents}\n\nQuestion: {question}\n"
                "Check that a result answers this very question before you use it.",
            ),
            "zh": PromptTemplate(
                "请依据搜索结果答题。许多结果只是相似，年份、地点或人物并不相同，只有完全对应问题的结果才可采用。"
                "没有这样的结果就不要猜，请回复“文档信息不足，无法回答。”若结果与你确知的事实相悖，"
                "请先回复“文档存在事实性错误。”，再写出正确答案。",
                _ZH_USER + "\n作答前，请确认所用结果针对的正是这个问题。",
            ),
            "no_documents": PromptTemplate("Check that you meet every requirement of the request.", "{question}"),
        },
    ),
    "concise": Prompt(
        "concise",
        {
            "": PromptTemplate(
                "Answer in one short sentence that covers every part of the question. If the documents lack "
                f"the answer, reply {_REJECT} If they state something false, reply {_FLAG} and correct it.",
                "Question: {question}\n\nDocuments:\n{documents}\n\nQuestion: {question}",
            ),
            "zh": PromptTemplate(
                "请用一句话答完问题的各个部分。文档里没有答案时回复“文档信息不足，无法回答。”"
                "文档写错了事实时回复“文档存在事实性错误。”并加以更正。",
                "问题：{question}\n\n" + _ZH_USER,
            ),
            "no_documents": PromptTemplate("Give only what is asked for, with no preamble.", "{question}"),
        },
    ),
}

# Doubled braces are an escape. Braces around anything but a name, such as JSON, are text.
_FIELD = re.compile(r"""\{\{([^{}]*)\}\}|\{(\s*\w[^{}\s"',]*\s*|)\}""")


def check_prompt(prompt: Prompt, place: str) -> Prompt:
    for key, template in prompt.templates.items():
        where = f"{place}, [{key}]" if key else place
        used = set()
        for part, text in (("system", template.system), ("user", template.user)):
            for field in _FIELD.finditer(text):
                if field[2] not in (None, "documents", "question"):
                    raise WorkbenchError(
                        f'{where}: "{part}" has the unknown placeholder {field[0]}. Use {{documents}} or '
                        f"{{question}}, or write {{{field[0]}}} to keep the braces as text."
                    )
                used.add(field[2])
        if template.document and "{text}" not in template.document:
            raise WorkbenchError(f'{where}: "document" never uses {{text}}. Write it like "[{{n}}] {{text}}".')
        if "question" not in used:
            raise WorkbenchError(f'{where}: "user" never uses {{question}}, so the model would not see it.')
    return prompt


def template_key(prompt: Prompt, sample: Sample, condition: Condition) -> str:
    if condition.noise is None and "no_documents" in prompt.templates:
        return "no_documents"
    return sample.language if sample.language in prompt.templates else ""


def render(prompt: Prompt, sample: Sample, condition: Condition, documents: Sequence[Document]) -> Messages:
    template = prompt.templates[template_key(prompt, sample, condition)]
    pieces = (template.document or prompt.templates[""].document or "{text}").split("{text}")
    written = (one.text.join(piece.replace("{n}", str(n)) for piece in pieces) for n, one in enumerate(documents, 1))
    values = {"documents": "\n".join(written), "question": sample.question}

    def fill(template: str) -> str:
        return _FIELD.sub(lambda field: values[field[2]] if field[2] else f"{{{field[1]}}}", template)

    system = (
        [{"role": "system", "content": fill(template.system)}] if template.system and not condition.closed_book else []
    )
    examples = () if condition.closed_book else template.examples
    shown = [
        {"role": role, "content": text}
        for pair in examples
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]
    return [*system, *shown, *map(dict, sample.history), {"role": "user", "content": fill(template.user)}]


def transcript(messages: Messages) -> str:
    return "\n\n".join(f"{message['role']}:\n{message['content']}" for message in messages)
