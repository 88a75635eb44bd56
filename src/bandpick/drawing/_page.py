"""What all HTML pages share: the rules of their templates, and the style sheet `page.css`."""

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def page_environment(package: str) -> Environment:
    """The templates of a package. They escape everything but the figures, which escape their own text."""
    return Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("bandpick.drawing")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
