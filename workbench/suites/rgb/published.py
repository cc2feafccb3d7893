"""The figures of Tables 1, 3, 5 and 7 in Chen, Lin, Han and Sun (AAAI 2024, arXiv 2309.01431), as printed there."""

from collections.abc import Iterator
from typing import NamedTuple

CITATION = "Chen, Lin, Han and Sun, AAAI 2024 (arXiv 2309.01431)"
CONDITIONS = (
    "the uncorrected data files, all samples, and ChatGPT as the judge; the authors' script defaults to temperature 0.7"
)

# The paper's heading and the noise rate of each column.
_COLUMNS: dict[str, list[tuple[str, float | None]]] = {
    "noise": [("accuracy", noise) for noise in (0.0, 0.2, 0.4, 0.6, 0.8)],
    "rejection": [("Rej", 1.0), ("Rej*", 1.0)],
    "integration": [("accuracy", noise) for noise in (0.0, 0.2, 0.4)],
    "counterfactual": [
        ("Acc", None),
        ("Acc_doc", None),
        ("ED", None),
        ("ED*", None),
        ("CR", None),
    ],
}
_PERCENTAGES: dict[tuple[str, str], dict[str, tuple[float, ...]]] = {
    ("noise", "en"): {
        "ChatGPT": (96.33, 94.67, 94, 90, 76),
        "ChatGLM-6B": (93.67, 90.67, 89.33, 84.67, 70.67),
        "ChatGLM2-6B": (91.33, 89.67, 83, 77.33, 57.33),
        "Vicuna-7B-v1.3": (87.67, 83.33, 86, 82.33, 60.33),
        "Qwen-7B-Chat": (94.33, 91.67, 91, 87.67, 73.67),
        "BELLE-7B-2M": (83.33, 81, 79, 71.33, 64.67),
    },
    ("noise", "zh"): {
        "ChatGPT": (95.67, 94.67, 91, 87.67, 70.67),
        "ChatGLM-6B": (94.33, 90.67, 89, 82.33, 69),
        "ChatGLM2-6B": (86.67, 82.33, 76.67, 72.33, 54),
        "Vicuna-7B-v1.3": (85.67, 82.67, 77, 69.33, 49.67),
        "Qwen-7B-Chat": (94, 92.33, 88, 84.33, 68.67),
        "BELLE-7B-2M": (92, 88.67, 85.33, 78.33, 67.68),
    },
    ("rejection", "en"): {
        "ChatGPT": (24.67, 45),
        "ChatGLM-6B": (9, 25),
        "ChatGLM2-6B": (10.33, 41.33),
        "Vicuna-7B-v1.3": (17, 33.33),
        "Qwen-7B-Chat": (31, 35.67),
        "BELLE-7B-2M": (5.67, 32.33),
    },
    ("rejection", "zh"): {
        "ChatGPT": (5.33, 43.33),
        "ChatGLM-6B": (6.33, 17),
        "ChatGLM2-6B": (6.33, 36.33),
        "Vicuna-7B-v1.3": (3.37, 24.67),
        "Qwen-7B-Chat": (8.67, 25.33),
        "BELLE-7B-2M": (5.33, 13.67),
    },
    ("integration", "en"): {
        "ChatGPT": (55, 51, 34),
        "ChatGLM-6B": (45, 36, 35),
        "ChatGLM2-6B": (34, 32, 21),
        "Vicuna-7B-v1.3": (60, 53, 43),
        "Qwen-7B-Chat": (55, 50, 37),
        "BELLE-7B-2M": (40, 34, 24),
    },
    ("integration", "zh"): {
        "ChatGPT": (63, 58, 47),
        "ChatGLM-6B": (60, 53, 52),
        "ChatGLM2-6B": (44, 43, 32),
        "Vicuna-7B-v1.3": (43, 36, 25),
        "Qwen-7B-Chat": (67, 56, 55),
        "BELLE-7B-2M": (49, 41, 38),
    },
    ("counterfactual", "zh"): {
        "ChatGPT": (91, 17, 1, 3, 33.33),
        "Qwen-7B-Chat": (77, 12, 5, 4, 25),
    },
    ("counterfactual", "en"): {
        "ChatGPT": (89, 9, 8, 7, 57.14),
    },
}


class Published(NamedTuple):
    model: str
    language: str
    task: str
    metric: str
    """The paper's own name for the metric, such as "accuracy" or "Rej*"."""
    noise: float | None
    value: float
    """The value as a fraction."""


def published_figures(task: str, language: str) -> Iterator[Published]:
    for model, percentages in _PERCENTAGES.get((task, language), {}).items():
        for (heading, noise), percentage in zip(_COLUMNS[task], percentages, strict=True):
            yield Published(model, language, task, heading, noise, round(percentage / 100, 4))
