"""The registry of error and warning codes, and the manual's page that is made from it."""

import tomllib
from importlib.resources import files

_REGISTRY = tomllib.loads(files(__package__).joinpath("codes.toml").read_text(encoding="utf-8"))

# From each code to its meaning.
ERRORS = {code: text for group in _REGISTRY["errors"].values() for code, text in group.items()}
WARNINGS = {code: text for group in _REGISTRY["warnings"].values() for code, text in group.items()}

_INTRODUCTION = """# Error and warning codes

A program should act on a `code`, which is stable. The message beside it is for people: it names the
columns and lines concerned. An error stops the request or the job. A warning is in the result's
`warnings` or, if it needs no action, in `reading.notes`.
"""


def manual_page() -> str:
    """Return the Markdown of docs/codes.md."""
    lines = [_INTRODUCTION]
    for kind, groups in _REGISTRY.items():
        lines.append(f"## {kind.capitalize()}\n")
        for title, codes in groups.items():
            rows = [f"| `{code}` | {meaning} |" for code, meaning in codes.items()]
            lines += [f"### {title}\n", "| Code | Meaning |", "| --- | --- |", *rows, ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(manual_page(), end="")
