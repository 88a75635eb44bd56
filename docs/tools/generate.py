"""MkDocs hooks that write the pages which are not kept in `docs/`: the start page and the reference.

A page links to the reference as [`recommend`](reference.md) or [`bandpick run`](reference.md). That works as plain
Markdown, and on the site it becomes a link to the entry itself.
"""

import inspect
import re
from pathlib import Path

import click

import bandpick
from bandpick.cli._main import main

ROOT = Path(__file__).parents[2]
COPIES = {"index.md": "README.md", "contributing.md": "CONTRIBUTING.md"}

# Each page of the reference, with its title and the modules whose public names it describes.
TOPICS = {
    "study": ("Studies and their verdicts", ["study"]),
    "data": ("Data sets", ["data"]),
    "selectors": ("Wavelength selectors", ["selectors", "util"]),
    "stepwise": ("Stepwise selection", ["selectors.stepwise"]),
    "models": ("Models, preprocessing and filters", ["models"]),
    "validation": ("Cross-validation", ["scoring", "validation"]),
    "benchmarking": ("Benchmarks", ["benchmarking"]),
    "export": ("Exported models", ["export"]),
}


def public_objects() -> dict[str, object]:
    """Everything that a user can import, by its path below `bandpick`."""
    names = {name: getattr(bandpick, name) for name in bandpick.__all__}
    objects = {name: thing for name, thing in names.items() if not inspect.ismodule(thing)}
    for prefix, module in names.items():
        if inspect.ismodule(module):
            objects |= {f"{prefix}.{name}": getattr(module, name) for name in module.__all__ if name not in names}
    return dict(sorted(objects.items(), key=lambda item: item[0].lower()))


def topic_of(thing: object) -> str:
    """The page whose module is the closest to the one that defines the object."""
    pages = {f"bandpick.{module}": page for page, (_, modules) in TOPICS.items() for module in modules}
    return pages[max((module for module in pages if thing.__module__.startswith(module)), key=len)]


def summary(thing: object) -> str:
    """A docstring without its sections."""
    return re.split(r"\n+\w+\n---+\n", inspect.getdoc(thing))[0]


def entry(name: str, thing: object) -> str:
    """The instruction to mkdocstrings. Methods from a public base class are described once, under that class."""
    if not callable(thing):
        return f"## `{name}` {{#bandpick.{name}}}\n\n{summary(thing)}"
    bases = inspect.getmro(thing)[1:] if inspect.isclass(thing) else ()
    has_public_base = any(base.__name__ in bandpick.__all__ for base in bases)
    return f"::: bandpick.{name}\n    options:\n      inherited_members: {not has_public_base}"


def reference_pages() -> dict[str, str]:
    pages = {page: [f"# {title}"] for page, (title, _) in TOPICS.items()}
    pages["selectors"].append(
        "Each entry describes the method's own keywords. All selectors also have the "
        "[common keywords and attributes](../selectors.md#what-all-have-in-common), and the methods of "
        "[`SpectralSelector`](#bandpick.SpectralSelector)."
    )
    for name, thing in public_objects().items():
        pages[topic_of(thing)].append(entry(name, thing))
    pages["commands"] = ["# Commands and options", "This is the output of `--help` for each command."]
    for name, command in main.commands.items():
        context = click.Context(command, info_name=f"bandpick {name}", terminal_width=110, **main.context_settings)
        pages["commands"].append(f"## bandpick {name}\n\n```text\n{command.get_help(context)}\n```")
    return {f"api/{page}.md": "\n\n".join(parts) for page, parts in pages.items()}


def index_of_names() -> str:
    tables = {page: [f"## {title}\n", "| Name | Purpose |", "|---|---|"] for page, (title, _) in TOPICS.items()}
    for name, thing in public_objects().items():
        purpose = " ".join(summary(thing).split("\n\n")[0].split())
        tables[topic_of(thing)].append(f"| [`{name}`](reference.md) | {purpose} |")
    return "\n\n".join("\n".join(lines) for lines in tables.values())


def link_to_entry(link: re.Match) -> str:
    name = link[1].removesuffix("()")
    if name.startswith("bandpick "):
        return f"[`{link[1]}`](api/commands.md#{name.replace(' ', '-')})"
    return f"[`{link[1]}`](api/{topic_of(public_objects()[name])}.md#bandpick.{name})"


def on_files(files, config):
    from mkdocs.structure.files import File

    pages = reference_pages()
    for page, source in COPIES.items():
        text = (ROOT / source).read_text(encoding="utf-8").replace("](docs/", "](")
        pages[page] = re.sub(r"\[([^]]+)\]\((?:src/[^)]+|LICENSE|CITATION.cff)\)", r"\1", text)  # not on the site
    for page, text in pages.items():
        files.append(File.generated(config, page, content=text))


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri == "reference.md":
        markdown += "\n\n" + index_of_names()
    for copy, source in COPIES.items():
        markdown = re.sub(rf"\]\((\.\./)?{source}", f"]({copy}", markdown)
    return re.sub(r"\[`([^`]+)`\]\(reference\.md\)", link_to_entry, markdown)
