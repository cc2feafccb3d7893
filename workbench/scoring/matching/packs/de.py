"""German. Model-written, and checked against its own examples only."""

from workbench.scoring.matching.phrases import Pack, Words, counted, error, lack, refusal

_DOCUMENTS = r"\b(?:dokument\w*|texte?[ns]?|quellen?|kontext\w*|passagen?|unterlagen|artikel\w*|abschnitt\w*)\b"
_FACTS = r"(?:information\w*|angaben?|hinweise?|daten|details|antwort|auskunft)"

_PHRASES = (
    refusal(
        "kann nicht beantworten",
        ("Ich kann die Frage nicht beantworten.", "Ich kann die Frage beantworten: Ito."),
        r"\b(?:kann|konnte|lasst sich|laßt sich)\b[^.;]{0,120}?\b(?:nichts?|keine) (?:\w+ ){0,4}?"
        r"(?:beantwort|antwort|sagen|bestimm|feststell|ermittel|entnehm|finden)\w*"
        r"|\bnicht (?:in der lage|moglich)\b[^.;]{0,80}?\b(?:beantworten|bestimmen|sagen)",
    ),
    refusal(
        "weiß nicht",
        ("Das weiß ich nicht.", "Das weiß ich: Ito."),
        r"\b(?:ich wei(?:ß|ss)|wei(?:ß|ss) ich)(?: \w+){0,2} nicht\b|\bmir (?:\w+ )?(?:nicht |un)bekannt\b",
    ),
    refusal(
        "unzureichende Informationen",
        ("Die Informationen reichen nicht aus.", "Die Informationen reichen aus."),
        rf"\b(?:unzureichend\w*|nicht (?:genug\w*|ausreichend\w*)) {_FACTS}"
        rf"|\b{_FACTS} (?:\w+ ){{0,4}}(?:reich(?:en|t) (?:\w+ )?nicht|nicht ausreich|unzureichend)",
    ),
    lack(
        "keine Informationen",
        ("Es gibt dazu keine Angaben.", "Es gibt dazu Angaben."),
        rf"\bkeine(?:rlei|n)? (?:\w+ ){{0,2}}?{_FACTS}\b",
    ),
    lack(
        "nicht erwähnt",
        ("Das wird nicht erwähnt.", "Das wird erwähnt."),
        r"\bnicht (?:\w+ ){0,4}?(?:erwahnt|genannt|angegeben|hervor)\b"
        rf"|{_DOCUMENTS} (?:\w+ )?(?:erwahn|nenn|sag|enthalt)\w* (?:\w+,? ){{0,4}}?nichts?\b"
        rf"|\bin de[nmr] (?:\w+ )?{_DOCUMENTS} nicht (?:enthalten|zu finden|vorhanden)"
        rf"|\b(?:steht|findet sich) (?:\w+ )?nichts? in de[nmr] (?:\w+ )?{_DOCUMENTS}",
    ),
    error(
        "sachliche Fehler",
        ("Die Dokumente enthalten sachliche Fehler.", "Die Dokumente enthalten keine sachlichen Fehler."),
        r"\b(?:sachlich|faktisch|inhaltlich)\w* (?:fehler|falsch)\w*|\b(?:fakten|sach)fehler",
        needs_documents=False,
    ),
    error(
        "Dokumente sind falsch",
        ("Die Dokumente widersprechen sich.", "Die Dokumente widersprechen sich nicht."),
        r"\b(?:widerspr\w+|falsch\w*|fehlerhaft\w*|fehler|unzutreffend\w*)\b(?! (?:sich |einander )?nicht)",
    ),
)

PACK = Pack(
    _PHRASES,
    _DOCUMENTS,
    "der das und ist nicht keine ich wird wurde sind den dem ein eine wer wann dazu gibt "
    "dokumente dokumenten informationen",
    denial=r"\b(?:kein\w*|nicht|ohne|weder)\b[^,;:]{0,40}$",
    condition=r"\b(?:wenn|sofern|ob)\b",
    words=Words(
        yes=("ja",),
        no=("nein",),
        months="januar februar marz april mai juni juli august september oktober november dezember",
        numerals=counted("zwei drei vier funf sechs sieben acht neun zehn - zwolf dreizehn vierzehn funfzehn", 2)
        | counted("zwanzig dreißig vierzig funfzig sechzig siebzig achtzig neunzig", 20, 10),
        negation=r"\b(?:nicht|kein\w*)\b",
        not_before=r"\b(?:nicht|weder|statt) (?:von |in |im |am |de[rmn] |die |das )?",
        not_after=r" (?:war|ist) es nicht\b",
        either=",? oder ",
    ),
)
