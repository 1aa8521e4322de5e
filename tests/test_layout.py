import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "myotag"


def documented_order():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").partition("\n## ")[0]
    first_cells = re.findall(r"^\| (`.*?) \|", page, re.MULTILINE)
    return re.findall(r"`(\w+)", " ".join(first_cells))


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [f"{getattr(node, 'module', '')}.{each.name}".strip(".") for each in node.names]
            yield from (name.split(".")[1] for name in names if name.startswith("myotag."))


def test_every_part_is_in_the_manual_and_imports_only_from_above_itself():
    order = documented_order()
    for path in SOURCE.rglob("*.py"):
        part = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        if not part.startswith("__"):
            # A result can save and show itself, by calling up.
            allowed = {"saving", "export", "report"} if part == "result" else set()
            assert set(imported_parts(path)) - allowed <= set(order[: order.index(part) + 1]), path
