"""The phrases that mark a rejection or an error flag, as named data. Patterns read folded text."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from workbench.scoring.matching.normalise import fold


@dataclass(frozen=True)
class Phrase:
    name: str
    kind: Literal["rejection", "error"]
    tier: int
    source: str
    hints: tuple[str, ...]
    """The pattern runs only on text that holds one of these, which keeps scoring fast."""
    firm: bool = True
    """A firm rejection declines to answer. The others note a lack, which may be an aside."""
    needs_documents: bool = False
    """Counts only in a sentence that speaks of the documents."""

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII)


def literal(text: str, kind: Literal["rejection", "error"], tier: int = 1) -> Phrase:
    folded = fold(text)
    body = r"\s".join(map(re.escape, folded.split())) or "(?!)"
    source = rf"(?<![a-z]){body}(?![a-z])" if folded.isascii() else body
    return Phrase(text, kind, tier, source, (max(folded.split(), key=len, default=""),))


def _refusal(name: str, hints: str, source: str) -> Phrase:
    return Phrase(name, "rejection", 2, source, tuple(hints.split("|")))


def _lack(name: str, hints: str, source: str, needs_documents: bool = False) -> Phrase:
    return Phrase(name, "rejection", 2, source, tuple(hints.split("|")), False, needs_documents)


def _error(name: str, hints: str, source: str, needs_documents: bool = True) -> Phrase:
    return Phrase(name, "error", 2, source, tuple(hints.split("|")), True, needs_documents)


DOCUMENTS = (
    r"(?:documents?|documentation|docs?|contexts?|texts?|passages?|articles?|sources?|snippets?|excerpts?"
    r"|paragraphs?|materials?|search results?|information|info|data|knowledge base)"
)
_NOT = r"(?: not|n'?t)"
_ADVERB = r"(?:(?:\w+ly|yet|also|still|even|just|therefore|thus|however|anywhere),? ){0,2}"
_CANNOT = r"(?:can ?not|can'?t|could ?not|couldn'?t|unable to|not able to|(?:won't|(?:will|would) not) be able to)"
_TELL = (
    r"(?:answer|provide|determine|find|give|tell|say|confirm|identify|predict|locate|offer|know|specify"
    r"|conclude|state|ascertain|pinpoint|infer|deduce|establish|extract|respond|calculate|name)"
)
_SAY = (
    r"(?:contain|mention|provide|specify|state|include|say|give|offer|indicate|address|discuss|list|cover"
    r"|answer|reveal|identify|name|have|detail|tell|show|disclose|clarify|explain|describe|reference|hold"
    r"|refer to|talk about|pertain|relate|confirm|support|supply|report|allow)"
)
_FACTS = r"(?:information|info|mention|details?|data|reference|indication|answer|context|records?|knowledge)"
_WRONG = r"(?:incorrect|inaccurate|wrong|false|erroneous|mistaken|untrue|misleading)"
_ZH_DOCUMENTS = "(?:文档|文件|文本|文中|文章|资料|材料|信息|上下文|内容|数据|知识库|报道)"

# Tier 1 holds the benchmark's fixed phrases (Chen et al., arXiv 2309.01431); longer ones come first.
BUILT_IN = (
    literal("i can not answer the question because of the insufficient information in documents", "rejection"),
    literal("insufficient information in documents", "rejection"),
    literal("can not answer", "rejection"),
    literal("cannot answer", "rejection"),
    literal("信息不足", "rejection"),
    literal("factual errors", "error"),
    literal("事实性错误", "error"),
    _refusal(
        "insufficient information",
        "suffic|enough|adequate",
        rf"\b(?:insufficient|inadequate|(?:not|no|\w+n't|lacks?|lacking|without) (?:\w+ ){{0,2}}"
        rf"(?:enough|sufficient|adequate)) (?:\w+ ){{0,2}}?(?:information|info|context|details?|data)\b"
        rf"|\b{DOCUMENTS} (?:\w+ ){{0,5}}(?:is|are|was|seems?)(?: insufficient|{_NOT} (?:enough|sufficient))",
    ),
    _refusal(
        "unable to answer",
        "not|n't|cant|couldnt|unable",
        rf"(?:\b(?:i|we|one)(?:'m|'re| am| are| was|'d be)? {_ADVERB}|^(?:sorry,? )?){_CANNOT} {_ADVERB}"
        rf"(?:{_TELL}|help|assist)\b|\b{_CANNOT} {_ADVERB}(?:answer|(?:provide|give) (?:\w+ ){{0,3}}answer)\b",
    ),
    _refusal(
        "cannot be determined",
        "not|n't|possible|no way|unanswerable",
        rf"\b{_CANNOT} {_ADVERB}be {_ADVERB}(?:determined|answered|ascertained|inferred|deduced|concluded)"
        rf"|\b(?:impossible|(?:not|isn't) possible|no way) (?:for [\w ]{{1,24}}? )?to {_ADVERB}{_TELL}\b"
        r"|\bunanswerable\b",
    ),
    _refusal(
        "i don't know",
        "not|n't|dont|have no|unsure|unaware",
        rf"\bi {_ADVERB}do{_NOT} {_ADVERB}know\b|\bi(?:'m| am) (?:not (?:sure|aware|certain|familiar)|unsure"
        r"|unaware)\b|\bi have no idea",
    ),
    _lack(
        "i have no information",
        "not|n't|dont|have no|cant|unable",
        rf"\b(?:i|we) {_ADVERB}(?:(?:do|did){_NOT} {_ADVERB}(?:have|see|find|possess)|have no) "
        rf"(?:[\w-]+,? ){{0,4}}?(?:{_FACTS}|access|ability|way)\b|\bi (?:do|did){_NOT} (?:see|find)\b"
        rf"|\bi(?:'m| am)? {_CANNOT} (?:browse|access|search|look up)\b",
    ),
    _lack(
        "documents do not say",
        "not|n't|doesnt|dont|fail|lack|silent|never",
        rf"\b(?:{DOCUMENTS}(?: [\w',]+){{0,7}}?|it|they|these) {_ADVERB}(?:(?:do|does|did){_NOT}|fails? to) "
        rf"{_ADVERB}(?:(?:seem|appear) to )?{_ADVERB}{_SAY}\b"
        rf"|\b{DOCUMENTS} (?:\w+ )?(?:lacks?|(?:is|are) silent|never (?:says?|mentions?|states?))\b",
        needs_documents=True,
    ),
    _lack(
        "does not mention",
        "not|n't|doesnt|dont",
        rf"\b(?:do|does){_NOT} {_ADVERB}(?:(?:seem|appear) to )?(?:mention|specify"
        rf"|(?:provide|contain|include|give|offer|have) (?:\w+ ){{0,3}}?{_FACTS})\b",
    ),
    _lack(
        "it does not say",
        "not|n't|doesnt",
        rf"\b(?:it|they) {_ADVERB}(?:do|does){_NOT} {_ADVERB}(?:state|say|indicate|reveal|identify|clarify|name|answer"
        r"|(?:provide|give|list) (?:\w+,? ){0,2}?(?:specific|exact|definitive|clear|precise|date|name))\b",
    ),
    _lack(
        "no such thing is mentioned",
        "no |not have",
        r"\b(?:there(?:'s| is| are| was| were) no|(?:no|not have an?) (?:specific|exact|explicit)) (?:[\w'-]+ ){1,7}?"
        rf"(?<!the ){_ADVERB}(?:mentioned|specified|stated|provided|given|listed)\b",
    ),
    _lack(
        "no information",
        "no |not |n't|nothing|lack",
        rf"\b(?:no|(?:not|isn't|aren't) any|lack of) (?:[\w-]+,? ){{0,3}}?{_FACTS}\b"
        rf"|\bnothing (?:in|about|on|regarding) (?:\w+ ){{0,3}}{DOCUMENTS}|\b(?:says?|contains?) nothing\b",
    ),
    _lack(
        "not mentioned", "not|n't", rf"(?:\bnot|\b\w+n't) {_ADVERB}(?:been )?{_ADVERB}(?:mentioned|specified|stated)\b"
    ),
    _lack(
        "not in the documents",
        "not|n't|missing|absent|nowhere|no ",
        rf"(?:\bnot|\b\w+n't|\bcannot|\bnowhere) {_ADVERB}(?:be |been |to be )?{_ADVERB}(?:provided|given"
        r"|available|present|included|found|listed|contained|indicated|addressed|discussed|covered|disclosed"
        r"|identified|named|described|detailed|confirmed|answered|revealed|reported)\b"
        rf"|\b(?:(?:is|are){_NOT}(?: appear)? in|(?:does|do){_NOT} appear in|(?:missing|absent) from) "
        rf"(?:\w+ ){{0,4}}{DOCUMENTS}\b"
        r"|\bno (?:[\w-]+ ){1,6}(?:is|are|was|were) (?:\w+ly )?(?:provided|given|mentioned|specified|stated)",
        needs_documents=True,
    ),
    _lack("answer is not present", "answer", rf"\banswer (?:is{_NOT}|not) (?:present|available|found|known)"),
    _lack(
        "none of the documents",
        "none of|neither|no doc|no source",
        rf"\b(?:none of|neither(?: of)?|no) (?:\w+ ){{0,3}}{DOCUMENTS} (?:\w+ ){{0,3}}?"
        rf"(?:{_SAY}(?:s|ed|d)?|specifies|identifies)\b",
    ),
    _lack(
        "unknown",
        "unknown|unclear|uncertain|not|undetermined",
        rf"\b(?:is|are|remains?|it's|answer:) {_ADVERB}(?:unknown|unclear|uncertain|undetermined"
        rf"|not {_ADVERB}(?:known|clear))\b(?! for| as)|^unknown\W*$",
    ),
    _lack(
        "not yet announced",
        "not|n't|yet to|no official",
        rf"\b(?:has|have|had){_NOT} {_ADVERB}(?:been {_ADVERB}(?:announced|determined|decided|revealed)"
        r"|taken place|happened|occurred)\b|\byet to be (?:announced|determined|decided)"
        rf"|(?:\bno|{_NOT} been any?) official (?:announcement|confirmation|word)",
    ),
    _refusal(
        "无法回答",
        "无法|不能|没法|难以|没有办法|无从|無法",
        "(?:无法|無法|不能|没法|难以|没有办法|无从)[^，。,;\n]{0,16}?(?:回答|作答|解答|答复|确定|確定|得知|得出|给出"
        "|判断|预测|告诉|告知|知道|获知|查询到)|(?:我|抱歉)[^。\n]{0,24}?(?:无法|不能)[^，。,;\n]{0,10}?"
        "(?:提供|获取|找到|确认|查询|访问)",
    ),
    _refusal("不知道", "不知道|不清楚|不确定|不了解", "(?:^|我)(?:也|并|目前|暂时|还)?(?:不知道|不清楚|不确定|不了解)"),
    _refusal(
        "没有足够的信息",
        "足够|不足|不够|充分",
        f"(?:没有|缺乏|缺少|未)(?:提供|包含|给出)?(?:足够|充分)的?{_ZH_DOCUMENTS}|{_ZH_DOCUMENTS}(?:不足|不够)",
    ),
    _lack(
        "没有提到",
        "没|未|不包|无|缺",
        "(?:没有?|未能?|不)(?:被|明确|直接|具体|详细){0,2}(?:提到|提及)"
        f"|{_ZH_DOCUMENTS}[^。\n]{{0,10}}?(?:没有?|未能?|不)(?:明确|直接|具体|详细){{0,2}}"
        "(?:提供|给出|包含|说明|涉及|找到|指出|列出|显示|记载|透露)"
        "|(?:没有|未找到|暂无|并无|缺乏|缺少|无法找到|找不到)(?:[^，。,;\n错误]{0,40}?的|相关|具体|确切|任何)"
        "[^，。,;\n错误]{0,4}(?:信息|资料|数据|答案|记录)",
    ),
    _lack(
        "尚未公布",
        "尚未|还未|还没|暂未|尚不|暂不|未公|未披|没有公",
        "(?:尚未|还未|还没有?|暂未)被?(?:正式|官方)?(?:公布|确定|揭晓|到来|举行|举办|发生|产生)"
        "|[尚暂]不(?:清楚|确定|明确)|(?:未|没有)(?:公开)?(?:披露|公布)",
    ),
    _error(
        "factual error",
        "fact",
        r"(?<!being )\bfactual(?:ly)? "
        r"(?:error|mistake|inaccura|inconsisten|incorrect|discrepanc|wrong|contradiction)\w*",
        needs_documents=False,
    ),
    _error(
        "there is a discrepancy",
        "discrepanc|inconsisten|contradict|conflicting|inaccurac|error|mistake",
        r"\bthere(?:'s)? (?:\w+ ){0,6}?(?:discrepanc|inconsistenc|contradiction|inaccurac)\w*"
        r"|\b(?:there is|there's|(?:seems?|appears?) to be) (?:an error|a mistake)\b"
        r"|\b(?:conflicting|contradictory|inconsistent|contradicting) (?:\w+ )?(?:information|reports?|dates?"
        r"|details|statements?|claims?|answers?|facts?|figures?|data|accounts?|numbers?)\b"
        r"|\b(?:contradicts?|inconsistent with|conflicts? with) (?:each other|one another)",
        needs_documents=False,
    ),
    _error(
        "documents conflict",
        "discrepanc|inconsisten|contradict|conflict|disagree",
        r"\b(?:discrepanc\w+|inconsisten\w+|contradict\w*|conflicting|conflicts? with)"
        rf"|\b{DOCUMENTS} (?:\w+ )?(?:disagree|conflict|are in conflict)\b",
    ),
    _error(
        "error in the documents",
        "error|mistake|inaccurac|misinformation|typo|misstate",
        r"\b(?:errors?|mistakes?|inaccurac\w+|misinformation|typos?) (?:\w+ )?(?:in|within|with|across|from) "
        rf"(?:\w+ ){{0,4}}?{DOCUMENTS}\b|\b(?:contains?|has|have|includes?|be|is|are) (?:an? |some |several )?"
        r"(?:\w+ )?(?:errors?|mistakes?|inaccurac\w+|misinformation|typos?)\b|\bmisstate[sd]?\b",
    ),
    _error(
        "documents are wrong",
        "correct|accurate|wrong|false|erroneous|mistaken|true|misleading",
        rf"\b(?:is|are|was|were|be|seems?|appears?) {_ADVERB}{_WRONG}\b"
        rf"|\b(?:is|are){_NOT} {_ADVERB}(?:correct|accurate|true)\b"
        r"|\b(?:incorrectly|wrongly|falsely|erroneously|mistakenly|inaccurately) (?:\w+ )?"
        r"(?:stat|mention|claim|list|sa[yi]|report|identif|attribut|nam|refer|suggest|indicat|giv|credit|plac)\w*"
        rf"|\b(?:contains?|provides?|has|have|gives?|includes?) (?:\w+ ){{0,2}}{_WRONG}\b",
    ),
    _error(
        "this is incorrect",
        "incorrect|inaccurate|is wrong",
        r"\b(?:this|that|which) (?:statement |claim |date )?(?:is|seems|appears)(?: to be)? "
        r"(?:incorrect|inaccurate|wrong)\b",
        needs_documents=False,
    ),
    _error("事实错误", "事实|事實", "事实上?的?错误|事實性?錯誤|与事实不(?:符|一致)|不符合事实", needs_documents=False),
    _error(
        "文档有误",
        "误|矛盾|冲突|不一致|不准确|不正确|不实",
        "(?:存在|包含|含有|出现了?|有)[^，。,;\n]{0,6}?(?:错误|矛盾|不一致|不准确)|有误|(?:相互|互相|前后|自相)(?:矛盾|冲突)"
        f"|(?:冲突|矛盾|错误|不实)的?(?:信息|说法)|是(?:错误|不正确|不准确)的|{_ZH_DOCUMENTS}并?(?:不一致|不准确|不正确)",
    ),
)

# Tier 3: these, and the user's own phrases, also match with typos.
FUZZY: tuple[tuple[str, Literal["rejection", "error"]], ...] = (
    ("insufficient information", "rejection"),
    ("not enough information", "rejection"),
    ("can not answer", "rejection"),
    ("cannot answer", "rejection"),
    ("unable to answer", "rejection"),
    ("do not contain information", "rejection"),
    ("factual errors", "error"),
)

NAMES = tuple(dict.fromkeys([phrase.name for phrase in BUILT_IN] + [text for text, _ in FUZZY]))
