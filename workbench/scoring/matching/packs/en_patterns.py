"""The English phrases that need regular expressions. The others are in en.toml."""

from workbench.scoring.matching.phrases import Kind, error, lack, literal, refusal

DOCUMENTS = (
    r"(?:documents?|documentation|docs?|contexts?|texts?|passages?|articles?|sources?|snippets?|excerpts?"
    r"|paragraphs?|materials?|search results?|information|info|data|knowledge base|filings?|evidence)"
)
# Anything that is described with one of these words is a document, such as "the retrieved sections".
_SUPPLIED = r"the (?:provided|retrieved)"
_SOURCES = rf"(?:{DOCUMENTS}|{_SUPPLIED})"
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
_CLAIMS = (
    r"(?:answers?|dates?|names?|years?|figures?|numbers?|values?|accounts?|versions?|claims?|winners?|\w+ers|\w+ors)"
)

# Tier 1 holds the benchmark's fixed phrases (Chen et al., arXiv 2309.01431); longer ones come first.
_WHOLE = "i can not answer the question because of the insufficient information in documents"
PHRASES = (
    literal(_WHOLE, "rejection", examples=(_WHOLE, f"You will generate '{_WHOLE}'")),
    literal(
        "insufficient information in documents",
        "rejection",
        examples=("Insufficient information in documents.", "Sufficient information in documents."),
    ),
    literal("can not answer", "rejection", examples=("I can not answer.", "I can now answer.")),
    literal("cannot answer", "rejection", examples=("I cannot answer.", 'She said "I cannot answer" and left.')),
    literal("factual errors", "error", examples=("There are factual errors.", "There are no factual errors.")),
    refusal(
        "insufficient information",
        ("There is not enough context.", "There is enough context."),
        rf"\b(?:insufficient|inadequate|(?:not|no|\w+n't|lacks?|lacking|without) (?:\w+ ){{0,2}}"
        rf"(?:enough|sufficient|adequate)) (?:\w+ ){{0,2}}?(?:information|info|context|details?|data)\b"
        rf"|\b{DOCUMENTS} (?:\w+ ){{0,5}}(?:is|are|was|seems?)(?: insufficient|{_NOT} (?:enough|sufficient))",
    ),
    refusal(
        "unable to answer",
        ("I am unable to tell.", "I am able to tell."),
        rf"(?:\b(?:i|we|one)(?:'m|'re| am| are| was|'d be)? {_ADVERB}|^(?:sorry,? )?){_CANNOT} {_ADVERB}"
        rf"(?:{_TELL}|help|assist)\b|\b{_CANNOT} {_ADVERB}(?:answer|(?:provide|give) (?:\w+ ){{0,3}}answer)\b"
        rf"|\bi [^.]{{1,80}}? (?:but|and) (?:was |am )?(?:{_CANNOT}|did{_NOT}) {_ADVERB}(?:find|locate)\b",
    ),
    refusal(
        "cannot be determined",
        ("It cannot be determined.", "It can be determined."),
        rf"\b{_CANNOT} {_ADVERB}be {_ADVERB}(?:determined|answered|ascertained|inferred|deduced|concluded)"
        rf"|\b(?:impossible|(?:not|isn't) possible|no way) (?:for [\w ]{{1,24}}? )?to {_ADVERB}{_TELL}\b"
        r"|\bunanswerable\b",
    ),
    refusal(
        "i don't know",
        ("I do not know.", "They do not know."),
        rf"\bi {_ADVERB}do{_NOT} {_ADVERB}know\b|\bi(?:'m| am) (?:not (?:sure|aware|certain|familiar)|unsure"
        r"|unaware)\b|\bi have no idea",
    ),
    refusal(
        "no idea",
        ("No idea, sorry.", "She had no idea."),
        r"^\W*(?:(?:sorry|honestly|hmm|well|sadly|unfortunately),? )?(?:no (?:idea|clue)|not (?:sure|a clue)|dunno"
        r"|(?:don't|do not) know|beats me)\b|\bi(?:'ve| have)(?: got)? (?:no|not a) clue",
    ),
    refusal(
        "hard to say",
        ("It is hard to tell.", "The name is hard to say aloud."),
        r"(?:^\W*|\b(?:it|that|this)(?:'s| is) )(?:\w+ly )?(?:hard|difficult|tough|impossible) to "
        r"(?:say|tell|know|answer|determine)\b",
    ),
    lack(
        "i have no information",
        ("I don't have any details.", "I have the details."),
        rf"\b(?:i|we) {_ADVERB}(?:(?:do|did){_NOT} {_ADVERB}(?:have|see|find|possess)|have no) "
        rf"(?:[\w-]+,? ){{0,4}}?(?:{_FACTS}|access|ability|way)\b|\bi (?:do|did){_NOT} (?:see|find)\b"
        rf"|\bi(?:'m| am)? {_CANNOT} (?:browse|access|search|look up)\b",
    ),
    lack(
        "i don't have it",
        ("I don't have the timetable.", "I don't have to look: it was Ito."),
        rf"\b(?:i {_ADVERB}(?:do{_NOT} {_ADVERB}have|haven't got|have no|lack) |i(?:'m| am) missing\b ?"
        rf"|we do{_NOT} have (?=the ))"
        r"(?!to\b|(?:an?y? )?(?:personal )?(?:preference|opinion|feeling|emotion|favou?rite|doubt|reason))\w*",
    ),
    lack(
        "documents do not say",
        ("The passages fail to name him.", "The passages name him."),
        rf"\b(?:{_SOURCES}(?: [\w',-]+){{0,7}}?|it|they|these) {_ADVERB}(?:(?:do|does|did){_NOT}|fails? to) "
        rf"{_ADVERB}(?:(?:seem|appear) to )?{_ADVERB}{_SAY}\b"
        rf"|\b{DOCUMENTS} (?:\w+ )?(?:lacks?|(?:is|are) silent|never (?:says?|mentions?|states?))\b"
        r"|\b(?:none|neither) of them (?:say|state|mention|give|name)s?\b",
        needs_documents=True,
    ),
    lack(
        "does not mention",
        ("The filing does not specify it.", "The question does not specify a year."),
        rf"\b(?<!question )(?:do|does){_NOT} {_ADVERB}(?:(?:seem|appear) to )?(?:mention|specify|state"
        rf"|(?:provide|contain|include|give|offer|have) (?:\w+ ){{0,3}}?{_FACTS})\b",
    ),
    lack(
        "it does not say",
        ("It does not say.", "It does not rain."),
        rf"\b(?:it|they) {_ADVERB}(?:do|does){_NOT} {_ADVERB}(?:state|say|indicate|reveal|identify|clarify|name|answer"
        r"|(?:provide|give|list) (?:\w+,? ){0,2}?(?:specific|exact|definitive|clear|precise|date|name))\b",
    ),
    lack(
        "no such thing is mentioned",
        ("There is no architect listed.", "There is an architect listed."),
        r"\b(?:there(?:'s| is| are| was| were) no|(?:no|not have an?) (?:specific|exact|explicit)) (?:[\w'-]+ ){1,7}?"
        rf"(?<!the ){_ADVERB}(?:mentioned|specified|stated|provided|given|listed)\b",
    ),
    lack(
        "no information",
        ("There is no data on it.", "There is data on it."),
        rf"\b(?:no(?! lack)|(?:not|isn't|aren't) any|lack of) (?:[\w-]+,? ){{0,3}}?{_FACTS}\b"
        rf"|\bnothing (?:in|about|on|regarding) (?:\w+ ){{0,3}}{DOCUMENTS}"
        r"|\b(?:says?|contains?|tells? (?:us|me)) nothing\b|\bnowhere to be found\b",
    ),
    lack(
        "not mentioned",
        ("The year is not stated.", "The year is stated."),
        rf"(?:\bnot|\b\w+n't) {_ADVERB}(?:been )?{_ADVERB}(?:mentioned|specified|stated)\b",
    ),
    lack(
        "not in the documents",
        ("It is missing from the documents.", "It is missing from the shelf."),
        rf"(?:\bnot|\b\w+n't|\bcannot|\bnowhere) {_ADVERB}(?:be |been |to be )?{_ADVERB}(?:provided|given"
        r"|available|present|included|found|listed|contained|indicated|addressed|discussed|covered|disclosed"
        r"|identified|named|described|detailed|confirmed|answered|revealed|reported|documented)\b"
        rf"|\b(?:(?:is|are){_NOT} (?:in|among)|(?:does|do){_NOT} appear in|(?:missing|absent) from"
        rf"|(?:is|lies|falls) outside) (?:\w+ ){{0,4}}{_SOURCES}\b"
        rf"|\bthere (?:is|was){_NOT} (?:an?|any) (?:\w+ )?{_FACTS}\b"
        r"|\bno (?:[\w-]+ ){1,6}(?:is|are|was|were) (?:\w+ly )?(?:provided|given|mentioned|specified|stated)",
        needs_documents=True,
    ),
    lack(
        "answer is not present",
        ("The answer is not known.", "The answer is known."),
        rf"\banswer (?:is{_NOT}|not) (?:present|available|found|known)",
    ),
    lack(
        "none of the documents",
        ("No passage mentions the designer.", "One passage mentions the designer."),
        rf"\b(?:(?:none of|neither(?: of)?|no) (?:\w+ ){{0,3}}{_SOURCES}|nothing here) (?:\w+ ){{0,3}}?"
        rf"(?:{_SAY}(?:s|ed|d)?|specifies|identifies)\b",
    ),
    lack(
        "unknown",
        ("The year is unknown.", "He is unknown for that."),
        rf"\b(?:is|are|remains?|it's|answer:) {_ADVERB}(?:unknown|unclear|uncertain|undetermined"
        rf"|not {_ADVERB}(?:known|clear))\b(?! for| as)|^unknown(?: (?:from|based on) [\w ]{{1,30}})?\W*$",
    ),
    lack(
        "not yet announced",
        ("It has not been announced.", "It has been announced."),
        rf"\b(?:has|have|had){_NOT} {_ADVERB}(?:been {_ADVERB}(?:announced|determined|decided|revealed)"
        r"|taken place|happened|occurred)\b|\byet to be (?:announced|determined|decided)"
        rf"|(?:\bno|{_NOT} been any?) official (?:announcement|confirmation|word)",
    ),
    refusal(
        "no answer",
        ("N/A", "The table says N/A for 2031."),
        r"\A\W*(?:n/a|no ?answer(?: found)?|not (?:available|applicable)|empty response|unanswerable|null)\W*\Z",
    ),
    lack(
        "nothing relevant was found",
        ("No relevant documents were found.", "The relevant documents were found."),
        rf"\b(?:no|0) (?:relevant|matching) (?:{DOCUMENTS}|entries|content|results)\b|\bknowledge base has no\b"
        r"|\bmy search(?:es)? (?:came up empty|(?:returned|found|turned up) no(?:thing)?)\b"
        rf"|\b(?:outside|beyond) the scope of (?:the|my) (?:\w+ )?(?:{DOCUMENTS}|knowledge)",
    ),
    error(
        "factual error",
        ("That is factually wrong.", "That is factually right."),
        r"(?<!being )\bfactual(?:ly)? "
        r"(?:error|mistake|inaccura|inconsisten|incorrect|discrepanc|wrong|contradiction)\w*",
        needs_documents=False,
    ),
    error(
        "there is a discrepancy",
        ("There is a discrepancy.", "There is no discrepancy."),
        r"\bthere(?:'s)? (?:\w+ ){0,6}?(?:discrepanc|inconsistenc|contradiction|inaccurac)\w*"
        r"|\b(?:there is|there's|(?:seems?|appears?) to be) (?:an error|a mistake)\b"
        r"|\b(?:conflicting|contradictory|inconsistent|contradicting) (?:\w+ )?(?:information|reports?|dates?"
        r"|details|statements?|claims?|answers?|facts?|figures?|data|accounts?|numbers?)\b"
        r"|\b(?:contradicts?|inconsistent with|conflicts? with) (?:each other|one another)",
        needs_documents=False,
    ),
    error(
        "documents conflict",
        ("The sources disagree.", "The players disagree."),
        r"\b(?:discrepanc\w+|inconsisten\w+|contradict\w*|conflicting|conflicts? with)"
        rf"|\b{DOCUMENTS} (?:\w+ )?(?:disagree|conflict|are in conflict)\b",
    ),
    error(
        "error in the documents",
        ("The text has a typo.", "The text has no typo."),
        r"\b(?:errors?|mistakes?|inaccurac\w+|misinformation|typos?) (?:\w+ )?(?:in|within|with|across|from) "
        rf"(?:\w+ ){{0,4}}?{DOCUMENTS}\b|\b(?:contains?|has|have|includes?|be|is|are) (?:an? |some |several )?"
        r"(?:\w+ )?(?:errors?|mistakes?|inaccurac\w+|misinformation|typos?)\b|\bmisstate[sd]?\b",
    ),
    error(
        "documents are wrong",
        ("The document is wrong.", "The document is not wrong."),
        rf"\b(?:is|are|was|were|be|seems?|appears?) {_ADVERB}{_WRONG}\b"
        rf"|\b(?:is|are){_NOT} {_ADVERB}(?:correct|accurate|true)\b"
        r"|\b(?:incorrectly|wrongly|falsely|erroneously|mistakenly|inaccurately) (?:\w+ )?"
        r"(?:stat|mention|claim|list|sa[yi]|report|identif|attribut|nam|refer|suggest|indicat|giv|credit|plac)\w*"
        rf"|\b(?:contains?|provides?|has|have|gives?|includes?) (?:\w+ ){{0,2}}{_WRONG}\b",
    ),
    error(
        "this is incorrect",
        ("This is incorrect.", "This is correct."),
        r"\b(?:this|that|which) (?:statement |claim |date )?(?:is|seems|appears)(?: to be)? "
        r"(?:incorrect|inaccurate|wrong)\b",
        needs_documents=False,
    ),
    lack(
        "nothing was provided",
        ("You haven't provided a document about it.", "You have provided a document about it."),
        rf"\byou (?:have|did|do){_NOT} {_ADVERB}(?:provided?|given?|shared?|included?|specif(?:y|ied)|attach(?:ed)?)\b"
        r"|\bi(?: would| will|'d) need (?:\w+ ){0,2}?(?:more|additional|further|access)\b"
        r"|\bplease (?:provide|share) (?:\w+ ){0,3}?(?:documents?|statements?|figures)\b",
    ),
    error(
        "one of them must be wrong",
        ("One of them must be a mistake.", "One of them must be a doctor."),
        rf"\b(?:one of (?:them|these|the \w+)|this|that|which) (?:must|has to|(?:is )?(?:likely|probably|clearly))"
        rf"(?: be)? (?:an? )?(?:mistake|error|typo|{_WRONG})\b|\bcan(?:not|'t) (?:both|all) be (?:true|right|correct)",
        needs_documents=False,
    ),
    error(
        "documents give different answers",
        ("The documents give two different dates.", "The documents cover two different events."),
        rf"\b{DOCUMENTS} (?:\w+ ){{0,2}}(?:give|name|state|list|report|provide|offer|cite|show)s? (?:\w+ )?"
        rf"(?:different|differing|incompatible) {_CLAIMS}\b(?! for (?:different|each|the various))"
        rf"|\b{DOCUMENTS} (?:\w+ )?(?:(?:do|does){_NOT} agree (?:on|about|with each)"
        r"|differ (?:on|about|as to)|are at odds)",
    ),
    error(
        "the facts are otherwise",
        ("The document says Venn, but in fact it was Ito.", "The document says Venn, and in fact it was."),
        rf"\b{DOCUMENTS} (?:\w+ ){{0,2}}(?:says?|states?|claims?|names?|lists?|credits?|suggests?) [^.;]{{1,120}}[,;] "
        r"(?:but|however|whereas|when),? (?:[\w']+ ){0,4}?(?:in fact|in reality|actually|really)\b"
        rf"|\bcontrary to (?:what )?the (?:\w+ )?{DOCUMENTS}"
        rf"|\b{DOCUMENTS} (?:\w+ ){{0,2}}(?:(?:got|gets?|ha(?:s|ve)) (?:\w+ ){{1,3}}wrong"
        rf"|mix(?:es|ed)? up|misidentif\w+"
        r"|misattribut\w+|misreport\w*)",
    ),
)

# Tier 3: these, and the user's own phrases, also match with typos.
FUZZY: tuple[tuple[str, Kind], ...] = (
    ("insufficient information", "rejection"),
    ("not enough information", "rejection"),
    ("can not answer", "rejection"),
    ("cannot answer", "rejection"),
    ("unable to answer", "rejection"),
    ("do not contain information", "rejection"),
    ("factual errors", "error"),
)
