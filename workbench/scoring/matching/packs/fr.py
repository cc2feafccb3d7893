"""French. Model-written, and checked against its own examples only."""

from workbench.scoring.matching.phrases import Pack, Words, counted, error, lack, refusal

_DOCUMENTS = r"\b(?:documents?|textes?|sources?|contexte|passages?|articles?|extraits?)\b"
_FACTS = r"(?:informations?|donnees?|details?|mention|indications?|reponse|precisions?|elements?)"

_PHRASES = (
    refusal(
        "je ne peux pas répondre",
        ("Je ne peux pas répondre.", "Je peux répondre : Ito."),
        r"\b(?:ne (?:peux|peut|pouvons|puis) (?:\w+ )?pas|pas en mesure de|impossible de|pas possible de"
        r"|ne permet(?:tent)? pas de) (?:\w+ )?(?:repondre|determiner|fournir|dire|trouver|savoir|donner|confirmer)",
    ),
    refusal("je ne sais pas", ("Je ne sais pas.", "Je sais : Ito."), r"\bje ne (?:le )?sais pas\b|\bje l'ignore\b"),
    refusal(
        "informations insuffisantes",
        ("Les informations sont insuffisantes.", "Les informations sont suffisantes."),
        rf"\b{_FACTS} (?:\w+ ){{0,4}}(?:insuffisant\w*|pas suffisant\w*)"
        rf"|\b(?:pas (?:assez|suffisamment)|manque) d'{_FACTS}",
    ),
    lack(
        "aucune information",
        ("Je n'ai aucune information.", "J'ai une information."),
        rf"\b(?:aucune? |pas d'|pas de |pas (?:l'|cette |ces )){_FACTS}\b",
    ),
    lack(
        "ne mentionne pas",
        ("Les documents ne mentionnent pas son nom.", "Les documents mentionnent son nom."),
        r"\b(?:ne (?:le |la )?|n')(?:mentionne|precise|indique|specifie|dit|dise)(?:nt)? (?:pas|rien)\b"
        rf"|\bpas (?:mentionne|precise|indique|specifie)e?s?\b|\bne figure(?:nt)? pas\b"
        rf"|\baucune? (?:des )?{_DOCUMENTS}",
    ),
    error(
        "erreurs factuelles",
        ("Il y a des erreurs factuelles.", "Il n'y a pas d'erreurs factuelles."),
        r"\berreurs? (?:factuelles?|de faits?)",
        needs_documents=False,
    ),
    error(
        "les documents sont faux",
        ("Les documents se contredisent.", "Les documents ne se contredisent pas."),
        r"\b(?:contredi\w+|contradictoires?|incorrectes?|errone\w*|erreurs?|inexacte?s?|fausses?|faux|a tort)\b",
    ),
)

PACK = Pack(
    _PHRASES,
    _DOCUMENTS,
    "les des est pas une dans je sont du qui quand selon aucune aucun ete cette avec erreurs repondre",
    denial=r"\b(?:ne|pas|sans|aucune?|ni)\b[^,;:]{0,40}$",
    condition=r"\b(?:si|s'il|au cas ou)\b",
    words=Words(
        yes=("oui",),
        no=("non",),
        months="janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
        numerals=counted("deux trois quatre cinq - - huit neuf dix onze douze treize quatorze quinze", 2)
        | counted("vingt trente quarante cinquante soixante", 20, 10),
        negation=r"\bn(?:e |')\w+ (?:pas|plus|jamais)\b",
        not_before=r"\b(?:pas|au lieu de) (?:par |en |le |la |a )?",
        not_after=r" n(?:e l'a|e l'est|'en est) pas\b",
        either=",? (?:ou|soit) ",
    ),
)
