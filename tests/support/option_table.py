"""The table of docs/options.md, from the options' declarations."""

from workbench.options import run_options


def option_table():
    lines = ["| Flag | Name | Means | Default |", "|---|---|---|---|"]
    for option in run_options().values():
        is_switch = option.shape == "switch"
        flag = option.flag if is_switch else f"{option.flag} {option.metavar}"
        about = option.about[0].upper() + option.about[1:] if option.name not in ("models", "tasks") else option.about
        cells = [f"`{flag}`", f"`{option.name}`", about, "off" if is_switch else option.default_text]
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(option_table())
