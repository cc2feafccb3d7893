"""The protocols in which applications reply. docs/project-file.md says what is read from each."""

from workbench.providers.protocols.ag_ui import AgUi
from workbench.providers.protocols.base import Protocol
from workbench.providers.protocols.dify import Dify
from workbench.providers.protocols.langserve import LangServe
from workbench.providers.protocols.ollama import Ollama
from workbench.providers.protocols.openai import OpenAI
from workbench.providers.protocols.vercel import Vercel

PROTOCOLS: dict[str, type[Protocol]] = {one.name: one for one in (OpenAI, Ollama, Dify, LangServe, Vercel, AgUi)}

CUSTOM = "custom"
"""The value of `protocol` that turns recognition off."""
