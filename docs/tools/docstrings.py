"""Two corrections to how mkdocstrings reads our source."""

import inspect
import re

import griffe


class TypesAsWritten(griffe.Extension):
    """Show each type and default as the docstring gives it.

    Otherwise the first of several choices is shown as the default, and names on one line get the first one's default.
    """

    def on_object(self, *, obj: griffe.Object, **_) -> None:
        if obj.docstring is None or not (obj.is_class or obj.is_function):
            return
        lines = re.findall(r"^(\w+(?:, \w+)*) : (.+)$", obj.docstring.value, re.MULTILINE)
        types = {name: text for names, text in lines for name in (names, *names.split(", "))}
        for section in obj.docstring.parsed:
            if section.kind.value in ("parameters", "attributes"):
                for item in section.value:
                    item.annotation, item.value = types.get(item.name), None


class Constructors(griffe.Extension):
    """Add the constructors that `@built_in` writes at run time."""

    def on_class_members(self, *, cls: griffe.Class, **_) -> None:
        if "built_in" in {decorator.callable_path.rpartition(".")[2] for decorator in cls.decorators}:
            signature = inspect.signature(griffe.dynamic_import(cls.path).__init__)
            parameters = griffe.Parameters(*map(_described, signature.parameters.values()))
            cls.set_member("__init__", griffe.Function("__init__", parameters=parameters))


def _described(parameter: inspect.Parameter) -> griffe.Parameter:
    default = None if parameter.default is parameter.empty else repr(parameter.default)
    return griffe.Parameter(parameter.name, kind=griffe.ParameterKind[parameter.kind.name.lower()], default=default)
