"""The built-in perturbations. To add one, write its file and list it here."""

from workbench.suites.perturbations import conflict, formatting, injection, missing, outdated, paraphrase, typos
from workbench.suites.perturbations.base import Perturbation, Perturbed

PERTURBATIONS = {
    perturbation.name: perturbation
    for perturbation in (
        typos.TYPOS,
        paraphrase.PARAPHRASE,
        formatting.FORMAT,
        missing.MISSING,
        conflict.CONFLICT,
        outdated.OUTDATED,
        injection.INJECTION,
    )
}
PLAIN_REPEAT = Perturbation("repeat", "the same request is sent again", lambda _: Perturbed(), needs="")
"""The control of the stress tests. It shows how many verdicts change when nothing else does."""
