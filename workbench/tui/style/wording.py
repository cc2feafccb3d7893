"""Adapts messages from the lower layers to the TUI, by replacing flags and commands with keys and fields."""

import re

from workbench.options import run_options

_COMMANDS = {
    "data fetch": "the download (press d on the Bench)",
    "data list": "Pressing d on the Bench",
    "models": "the model list (press m on the Bench)",
    "run": "the r key on the Bench",
    "runs": "The Runs screen",
    "resume": '"Resume" (press r on Runs)',
    "judge": "press a on Runs",
    "why": "Pressing W on the Grid (6)",
    "rescore": '"Score again" (press a on Runs)',
    "import": '"Import" (press a on Runs)',
}
_COMMAND = re.compile(rf"`(?:rgb-workbench )?({'|'.join(_COMMANDS)})\b[^`]*`")
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
_OTHER_FLAGS = {
    "--scoring": "the scoring",
    "--by": "the tag",
    "--replace": "the same name",
    "--format": "the format",
    "--column": "the field",
    "--fresh": "fresh requests (press a on the Bench)",
    "--unseen": "new samples (press a)",
    "--a": "side A",
    "--b": "side B",
}


def _field_for(flag: str) -> str:
    if flag in _OTHER_FLAGS:
        return _OTHER_FLAGS[flag]
    option = next((option for option in run_options().values() if option.flag == flag), None)
    return f'"{option.name.replace("_", " ")}"' if option else flag


def for_screen(message: str) -> str:
    message = _COMMAND.sub(lambda hit: _COMMANDS[hit[1]], message)
    return _FLAG.sub(lambda hit: _field_for(hit[0]), message)
