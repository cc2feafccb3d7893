import subprocess
import sys

# Opens every provider at once, as a run and the model picker do, and notes which threads were importing together.
SCRIPT = """
import sys, threading
from importlib.machinery import SourceFileLoader
from workbench.config import Config
from workbench.providers import provider_for
from workbench.providers.catalogue import list_all
from workbench.providers.pricing import Pricing

importing, overlaps, execute = [], set(), SourceFileLoader.exec_module

def watched(loader, module):
    if module.__name__ not in ("groq", "openai", "anthropic", "aiohttp", "genai_prices", "httpx", "httpx2"):
        return execute(loader, module)
    me = threading.get_ident(), module.__name__
    overlaps.update((name, module.__name__) for thread, name in importing if thread != me[0])
    importing.append(me)
    try:
        execute(loader, module)
    finally:
        importing.remove(me)

SourceFileLoader.exec_module = watched
pricing = Pricing("groq:x", provider_for("groq:x", Config()), Config())
thread = threading.Thread(target=pricing.price)
thread.start()
listings = list_all(["groq", "openai", "anthropic", "ollama"], Config())
thread.join()
print(sorted(overlaps), [len(listing.models) for listing in listings])
"""


def test_no_two_threads_import_an_http_library_at_once(server):
    ran = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True)
    assert ran.stdout == "[] [2, 2, 2, 2]\n"
