"""Messages from the layers below name flags and commands. On a screen, the way out is a key or a field."""

import re

from workbench.options import run_options

_COMMANDS = {
    "data fetch": "Download (under d on the Bench)",
    "data list": "The Bench's d",
    "models": "the Bench's m",
    "run": "r on the Bench",
    "runs": "The Runs screen",
    "resume": "Resume (r on Runs)",
    "judge": "under a on Runs",
    "rescore": "Score again (under a on Runs)",
    "import": "Import (under a on Runs)",
}
_COMMAND = re.compile(rf"`(?:rgb-workbench )?({'|'.join(_COMMANDS)})\b[^`]*`")
_FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
_OTHER_FLAGS = {
    "--scoring": "the scoring",
    "--by": "the tag",
    "--replace": "the same name",
    "--format": "the format",
    "--column": "the field",
    "--fresh": '"anew" (under a on the Bench)',
    "--unseen": "new samples (under a)",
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
