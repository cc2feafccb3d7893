"""Spanish. Model-written, and checked against its own examples only."""

from workbench.scoring.matching.phrases import Pack, Words, counted, error, lack, refusal

_DOCUMENTS = r"\b(?:documentos?|textos?|fuentes?|contexto|pasajes?|articulos?|fragmentos?)\b"
_FACTS = r"(?:informacion|datos|detalles|mencion|referencias?|respuesta)"

_PHRASES = (
    refusal(
        "no puedo responder",
        ("No puedo responder a la pregunta.", "Puedo responder a la pregunta: Ito."),
        r"\b(?:no (?:\w+ )?(?:puedo|podemos|puede|pude|es posible|he podido)|(?:es|resulta) imposible) (?:\w+ )?"
        r"(?:responder|contestar|determinar|proporcionar|decir|encontrar|saber|dar|confirmar)",
    ),
    refusal(
        "no lo sé",
        ("No lo sé.", "No se construyó hasta el año 2031."),
        r"\bno lo se\b|\bno se(?: (?:quien|cuando|cual|la respuesta)\b|[.,])|\bdesconozco\b",
    ),
    refusal(
        "información insuficiente",
        ("La información es insuficiente.", "La información es suficiente."),
        rf"\b{_FACTS} (?:\w+ ){{0,4}}(?:insuficientes?|no (?:es|son) suficientes?)"
        rf"|\b(?:insuficiente|falta de) {_FACTS}",
    ),
    lack(
        "no hay información",
        ("No hay información sobre el puente.", "Hay información sobre el puente."),
        r"\bno (?:se )?(?:hay|tengo|dispongo de|encuentr[oa]|encontre|contienen?|proporcionan?|incluyen?|ofrecen?) "
        rf"(?:\w+ ){{0,2}}?{_FACTS}\b",
    ),
    lack(
        "no se menciona",
        ("Los documentos no mencionan al autor.", "Los documentos mencionan al autor."),
        r"\bno (?:se |lo |la )?(?:mencionan?|especifican?|indican?|dicen)\b"
        rf"|\bno (?:aparece|figura|esta|se encuentra) en (?:\w+ ){{1,2}}{_DOCUMENTS}"
        rf"|\bningun[oa]? (?:de l[oa]s )?{_DOCUMENTS}",
    ),
    error(
        "errores de hecho",
        ("Hay errores fácticos en los documentos.", "No hay errores fácticos en los documentos."),
        r"\berror(?:es)? (?:facticos?|factuales|de hechos?|objetivos?)",
        needs_documents=False,
    ),
    error(
        "los documentos son erróneos",
        ("Los documentos se contradicen.", "Los documentos no se contradicen."),
        r"\b(?:contradicen?|contradictori[oa]s?|incorrect[oa]s?|errone[oa]\w*|errores|un error|equivocad[oa]s?)\b",
    ),
)

PACK = Pack(
    _PHRASES,
    _DOCUMENTS,
    "el los las del fue hay puedo puede tengo lo quien cuando cual segun informacion documentos menciona pregunta "
    "respuesta posible",
    denial=r"\b(?:sin|ningun\w*|ni)\b[^,;:]{0,40}$",
    condition=r"\b(?:si|en caso de)\b",
    words=Words(
        yes=("si", "sí"),
        months="enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        numerals=counted("tres cuatro cinco seis siete ocho nueve diez - doce trece catorce quince", 3)
        | counted("veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa", 20, 10),
        not_before=r"\b(?:no (?:fue|es|era|son)|ni|en lugar de) (?:en |el |la )?",
        not_after=r" no (?:l[oa] \w+|fue\b)",
        either=",? o ",
    ),
)
