"""The registry of providers. A model is named `provider:id`."""

from collections.abc import Callable

from workbench.config import Config
from workbench.errors import WorkbenchError
from workbench.providers.anthropic import Anthropic
from workbench.providers.application import Application
from workbench.providers.base import Provider
from workbench.providers.chat import Compatible, Groq, OpenAI
from workbench.providers.local import Local
from workbench.providers.ollama import Ollama
from workbench.providers.web_application import WebApplicationProvider

PROVIDERS: dict[str, Callable[[str, Config], Provider]] = {
    "local": Local,
    "groq": Groq,
    "anthropic": Anthropic,
    "openai": OpenAI,
    "ollama": Ollama,
    "python": Application,
    "app": WebApplicationProvider,
}


def provider_names(config: Config) -> list[str]:
    return list(dict.fromkeys([*PROVIDERS, *config.endpoints]))


def make_provider(prefix: str, model: str, config: Config) -> Provider:
    """Create a provider.

    An endpoint in the config file overrides a built-in provider of the same name, except for an application.
    """
    is_application = prefix == "app" and model in config.applications
    if prefix in config.endpoints and not is_application:
        return Compatible(model, config, config.endpoints[prefix])
    if prefix not in PROVIDERS:
        raise WorkbenchError(f'"{prefix}" is not a provider. Use {", ".join(provider_names(config))}.')
    return PROVIDERS[prefix](model, config)


def model_id_of(name: str, config: Config) -> str:
    """Return the `provider:id` that a name from `[models]` stands for. Any other name is returned as it is."""
    return config.models[name].model if name in config.models else name


def provider_for(name: str, config: Config) -> Provider:
    """Make the provider for `provider:id`, or for a name from `[models]`."""
    prefix, _, model = model_id_of(name, config).partition(":")
    if not model.strip():
        raise WorkbenchError(
            f'"{name}" is not a model name. Write provider:id, as in groq:openai/gpt-oss-20b, '
            "or a name from [models] in the config file."
        )
    return make_provider(prefix, model, config)


def is_application(model_id: str) -> bool:
    """Return whether the model is the user's own system, which may do its own retrieval."""
    return model_id.startswith(("python:", "app:"))
