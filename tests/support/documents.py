"""A small, model-written folder of documents, with questions on it."""

FILES = {
    "refunds.md": "# Refunds\n\nRefunds at Velmont Books are approved by Mara Ito. Ito answers within a week.",
    "ferry.txt": "The Orlin ferry carries 340 cars. Its captain is Harlow Venn.",
    "sub/hours.html": "<script>var a</script><p>The <b>Kessa</b> museum opened on 14 May 2031.</p>",
    "中文.md": "青湾图书馆共有藏书5200册。",
    "other.md": "The Orlin harbour is kept by Dana Pell, and has a museum shop.",
    "broken.pdf": "%PDF-1.4 and no more",
    "logo.png": "",
}
QUESTIONS = """question,answer
Who approves refunds at Velmont Books?,Mara Ito
How many cars does the Orlin ferry carry?,340
When did the Kessa museum open?,14 May 2031
青湾图书馆有多少藏书？,5200
What is the boiling point of tar?,340
"""


def pdf_of(text):
    stream = f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET"
    font = "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]/Contents 4 0 R{font}>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode()


PDF = pdf_of("The kiln reaches 900 degrees.")


def write_folder(place):
    (place / "docs/sub").mkdir(parents=True)
    for name, text in FILES.items():
        (place / "docs" / name).write_text(text)
    (place / "questions.csv").write_text(QUESTIONS)
    return place / "docs", place / "questions.csv"
