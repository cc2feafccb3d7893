"""Reading a document of any format as text, with its headings and tables in Markdown where the format marks them."""

import re
import threading
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from workbench.datasets.html import html_text, is_page
from workbench.fileio import encoding_of
from workbench.steps import stop_if_cancelled
from workbench.text import encodable

FORMATS = "Markdown, text, HTML, PDF, DOCX or JSON Lines of chunks"
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".rmd")
_PROSE_SUFFIXES = (*_MARKDOWN_SUFFIXES, ".txt", ".text", ".rst", ".adoc", ".org", ".tex")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_CODE_SYMBOLS = re.compile(r"""[{}()\[\]=;_<>$\\"]""")
_MOST_SYMBOLS_IN_PROSE = 0.04  # as a share of all characters
_MARKDOWN_SIGN = re.compile(r"(?m)^(?:#{1,6} \S|\|.+\|$)")
_LINK = re.compile(r"!?\[([^\[\]\n]*)\]\([^()\s]*\)")
_UNDERLINED_HEADING = re.compile(
    r"(?m)^(?:(?P<over>[=\-~^*#+])(?P=over){2,}\n)?"
    r" *(?P<title>[^\s|=\-~^#`].{0,120})\n"
    r"(?P<mark>[=\-~^*#+])(?P=mark){2,}$"
)
_LIGATURES = dict(zip(map(ord, "ﬀﬁﬂﬃﬄﬅﬆ"), ("ff", "fi", "fl", "ffi", "ffl", "st", "st"), strict=True))
_SOFT_HYPHENS = dict.fromkeys(map(ord, "\xad\ufffe\x02"))  # PDFium puts the last two at the end of a line
_BROKEN_WORD = re.compile(r"\b(\w+)[\ufffe\x02](?:\r?\n)?(\w+)")
_WORD = re.compile(r"\w+(?:-\w+)?")
_PDFIUM_LOCK = threading.Lock()  # PDFium crashes if two threads use it at once
_RAISED_DIGITS = re.compile(r"(?<=\d)[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_PLAIN_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_NUMBER = re.compile(r"\d[\d,.]*\d")
_SMALL_PRINT = 0.85  # as a share of the height of a number's first digit


class UnreadableError(Exception):
    """No passages can be read from a file. The message omits the file's name, so files can be grouped by cause."""


class Text(NamedTuple):
    text: str
    is_markdown: bool


def _front_matter_as_text(match: re.Match[str]) -> str:
    front_matter = match[1]
    title = re.search(r"(?m)^title: *[\"']?(.*?)[\"']?\s*$", front_matter)
    if not title:
        return f"{front_matter}\n\n"
    rest = front_matter.replace(title[0], "")
    return f"# {title[1]}\n\n{rest}\n\n"


def _as_markdown(text: str) -> str:
    """Convert front matter and underlined headings to Markdown.

    Front matter is kept as text, since it may contain facts, and its title becomes a heading.
    """
    text = re.sub(r"\A---\n(.{0,2000}?)\n---\n", _front_matter_as_text, text, flags=re.DOTALL)
    styles: list[tuple[str, str]] = []

    def heading(match: re.Match[str]) -> str:
        style = (match["over"], match["mark"])
        if style not in styles:
            styles.append(style)
        return f"\n{'#' * min(6, styles.index(style) + 1)} {match['title']}\n"

    return _LINK.sub(r"\1", _UNDERLINED_HEADING.sub(heading, text))


def _page_text(page: Any) -> str:
    stop_if_cancelled()
    with (
        closing(page),
        closing(page.get_textpage()) as text_page,
    ):  # so that garbage collection cannot free them in another thread
        return _with_marks_set_apart(text_page)


def _with_marks_set_apart(text_page: Any) -> str:
    """Return the page's text, with footnote marks (small digits at the end of a number) separated by "^"."""
    text: str = text_page.get_text_range()
    if len(text) != text_page.count_chars():  # the positions of the letters are not known
        return text

    def height(index: int) -> float:
        _, bottom, _, top = text_page.get_charbox(index, loose=True)
        return float(top - bottom)

    def set_apart(number: re.Match[str]) -> str:
        usual = height(number.start())
        end = number.end()
        while end > number.start() + 1 and height(end - 1) < _SMALL_PRINT * usual:
            end -= 1
        return number[0] if end == number.end() else f"{text[number.start() : end]}^{text[end : number.end()]}"

    return _NUMBER.sub(set_apart, text)


def _with_real_hyphens(text: str) -> str:
    """Keep a hyphen at a line's end unless it only splits a word. PDFium marks both kinds in the same way."""
    words = set(_WORD.findall(_BROKEN_WORD.sub(" ", text).lower()))

    def mended(broken: re.Match[str]) -> str:
        first, second = broken.groups()
        joined, hyphenated = first + second, f"{first}-{second}"
        if joined.lower() in words or hyphenated.lower() in words:
            return hyphenated if hyphenated.lower() in words else joined
        changes_kind = first[-1].isdigit() or second[0].isdigit() or first[-1].isupper() != second[0].isupper()
        are_words = min(len(first), len(second)) > 2 and words >= {first.lower(), second.lower()}
        return hyphenated if changes_kind or are_words else joined

    return _BROKEN_WORD.sub(mended, text)


def _pdf_text(content: bytes) -> str:
    import pypdfium2

    try:
        with _PDFIUM_LOCK, pypdfium2.PdfDocument(content) as document:
            text = "\n\n".join(_page_text(page) for page in document)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise UnreadableError("it needs a password" if is_locked else "it is a damaged PDF") from error
    if not any(map(str.isalnum, text)):
        raise UnreadableError("it contains no text (run OCR on a scan first)")
    return _with_real_hyphens(text.replace("\0", ""))


def _docx_text(path: Path) -> str:
    import mammoth

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        without_pictures = mammoth.images.img_element(lambda _: {})
        return html_text(mammoth.convert_to_html(file, convert_image=without_pictures).value)


def _decoded(content: bytes) -> str:
    try:
        text = content.decode(encoding_of(content))
    except UnicodeError as error:
        raise UnreadableError(f"it is not {FORMATS}") from error
    if "\0" in text:
        raise UnreadableError(f"it is not {FORMATS}")
    return re.sub(r"\r\n?", "\n", text)


def _looks_like_code(text: str) -> bool:
    opening = _LINK.sub(r"\1", _UNDERLINED_HEADING.sub("", text[:20_000]))
    return len(_CODE_SYMBOLS.findall(opening)) > _MOST_SYMBOLS_IN_PROSE * len(opening) + 2


def _read(path: Path) -> Text:
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        head = file.read(4096)
    if b"%PDF-" in head[:1024] and suffix not in _PROSE_SUFFIXES:
        return Text(_pdf_text(path.read_bytes()), is_markdown=False)
    if suffix in (".docx", ".docm"):
        return Text(_docx_text(path), is_markdown=True)
    if b"\0\0\0\0" in head:  # an image or a video does not need to be read in full
        raise UnreadableError(f"it is not {FORMATS}")

    content = path.read_bytes()
    if suffix in _HTML_SUFFIXES or is_page(head.decode("utf-8-sig", "replace")):
        text = html_text(content)
        is_garbled = "\ufffd" in text  # the page declares no charset, and is not UTF-8
        return Text(html_text(_decoded(content)) if is_garbled else text, is_markdown=True)
    text = _decoded(content)
    if suffix not in _PROSE_SUFFIXES and _looks_like_code(text):
        raise UnreadableError("it looks like code or data (rename it to .txt to include it)")
    markdown = _as_markdown(text)
    if suffix in _MARKDOWN_SUFFIXES or _MARKDOWN_SIGN.search(markdown):
        return Text(markdown, is_markdown=True)
    return Text(text, is_markdown=False)


def read_document(path: Path) -> Text:
    text, is_markdown = _read(path)
    text = encodable(text).replace("\r\n", "\n").translate(_LIGATURES | _SOFT_HYPHENS)
    return Text(_RAISED_DIGITS.sub(lambda digits: f"^{digits[0].translate(_PLAIN_DIGITS)}", text), is_markdown)
