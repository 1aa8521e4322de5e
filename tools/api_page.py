"""Write docs/reference/python.md from the docstrings of the public API.

python tools/api_page.py
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

import myotag

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "python.md"
# The order of use. Whatever else `myotag` exports follows.
FIRST = ("load", "analyze", "segment", "track", "batch", "load_result", "Result")
# What those take and return, and the readers that the manual names.
DEEPER = (
    "myotag.view_result.SliceResult",
    "myotag.core.study.Slice",
    "myotag.core.options.Options",
    "myotag.pipeline.masks.Masks",
    "myotag.io.survey",
    "myotag.io.load_masks",
)
INTRODUCTION = """\
# The Python API

<!-- Written by tools/api_page.py. Edit the docstrings, and run it again. -->

[From a DICOM folder to a table](../tasks/dicom-to-table.md#the-same-from-python) has an example. Errors name
arguments in backticks, such as `frame_time`; the command shows them as flags."""
# The methods of other classes serve myotag itself.
WITH_METHODS = ("Result", "SliceResult", "Study")
LINE_LENGTH = 100


def page() -> str:
    """The whole page, as Markdown."""
    exported = [name for name in dict.fromkeys([*FIRST, *myotag.__all__]) if not name.startswith("_")]
    blocks = [INTRODUCTION]
    for name in [*(f"myotag.{name}" for name in exported), *DEEPER]:
        (node,) = ast.parse(inspect.getsource(inspect.unwrap(resolve_name(name)))).body
        blocks.append(f"## {name}")
        if isinstance(node, ast.FunctionDef):
            call = textwrap.fill(_call(node), LINE_LENGTH, subsequent_indent="    ", break_on_hyphens=False)
            blocks += [f"```text\n{call}\n```", _markdown(node)]
        else:
            blocks += [_markdown(node), "\n".join(_members(node)) if node.name in WITH_METHODS else ""]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _call(function: ast.FunctionDef) -> str:
    """How it is called, with its defaults as they are written and without types."""
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"{function.name}({re.sub(r'^(self|cls)(, )?', '', ast.unparse(function.args))})"


def _members(definition: ast.ClassDef) -> Iterator[str]:
    """An item for each public method and property."""
    for node in definition.body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_") and ast.get_docstring(node):
            is_property = any("property" in ast.unparse(decorator) for decorator in node.decorator_list)
            text = textwrap.indent(_markdown(node), "  ").lstrip()
            yield f"- `{node.name if is_property else _call(node)}`: {text}"


def _markdown(node: ast.FunctionDef | ast.ClassDef) -> str:
    """A NumPy-style docstring, with its parameters or attributes as a list."""
    text = re.sub(r"^.+\n-{3,}\n", "", ast.get_docstring(node) or "", flags=re.MULTILINE)
    text = re.sub(
        r"^>>> (?:.+\n?)+", lambda doctest: f"```pycon\n{doctest[0].rstrip()}\n```\n", text, flags=re.M
    )
    return re.sub(r"^(\w+(?:, \w+)*)\n((?: {4}.+\n?)+)", _item, text, flags=re.MULTILINE).strip()


def _item(match: re.Match[str]) -> str:
    names = ", ".join(f"`{name}`" for name in match[1].split(", "))
    return f"- {names}: {' '.join(match[2].split())}\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
