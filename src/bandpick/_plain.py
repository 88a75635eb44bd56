"""Settings as JSON can hold them, and back. An object becomes a mapping whose first key starts with "$"."""

import dataclasses
import inspect
import math
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

_IMPORTED = ("bandpick", "sklearn")  # any other module is the user's to import
_FUNCTIONS = ("sklearn.feature_selection", "sklearn.metrics")


def to_plain(value: Any) -> Any:
    """Numbers, text, lists and mappings with text as keys."""
    if isinstance(value, np.generic):
        return to_plain(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | range):
        return [to_plain(item) for item in value]
    if isinstance(value, tuple):
        return {"$tuple": to_plain(list(value))}
    if isinstance(value, np.ndarray):
        return {"$array": to_plain(value.tolist())}
    if isinstance(value, pd.DataFrame):
        table = value.to_dict("split") | {"index_name": value.index.name, "attrs": value.attrs}
        return {"$table": to_plain(table)}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: to_plain(item) for key, item in value.items()}
        return {"$mapping": [to_plain(list(pair)) for pair in value.items()]}
    if inspect.isroutine(value) or isinstance(value, np.ufunc):
        return {"$function": _path(value)}
    return _instance(value)


def from_plain(value: Any) -> Any:
    """The inverse of `to_plain`. Anything that is not plain stays as it is."""
    if type(value) is list:
        return [from_plain(item) for item in value]
    if type(value) is not dict:
        return value
    match {key: from_plain(item) for key, item in value.items()}:
        case {"$float": text}:
            return float(text)
        case {"$tuple": items}:
            return tuple(items)
        case {"$array": items}:
            return np.array(items)
        case {"$mapping": pairs}:
            return dict(pairs)
        case {"$table": table}:
            frame = pd.DataFrame(table["data"], pd.Index(table["index"], name=table["index_name"]), table["columns"])
            frame.attrs = table["attrs"]
            return frame
        case {"$class": path, **parameters} if _is_estimator(kind := _found(path)):
            return kind(**parameters)
        case {"$function": path} if path.startswith(_FUNCTIONS) or isinstance(_found(path), np.ufunc):
            return _found(path)
        case {"$class": name} | {"$function": name} | {"$other": name}:
            raise ValueError(
                f"The settings name {name}, which cannot be made from text. Import its module first if it is an "
                "estimator, or put the object itself in its place."
            )
        case mapping:
            return mapping


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of a table, with None for what JSON has no number for."""
    is_known = table.notna() & ~table.isin([np.inf, -np.inf])
    return table.astype(object).where(is_known, None).to_dict("records")


def in_words(value: Any) -> str:
    """A plain value for reading, such as "5, 10" or "SVR(C=3)"."""
    match value:
        case list():
            return ", ".join(map(in_words, value)) or "none"
        case {"$class": path, **parameters}:
            listed = ", ".join(f"{name}={_argument(item)}" for name, item in parameters.items())
            return f"{path.rpartition('.')[2]}({listed})"
        case {"$table": table}:
            return f"{table['attrs'].get('name', 'a table')}, {len(table['data'])} rows"
        case dict() if any(key.startswith("$") for key in value):
            return in_words(next(iter(value.values())))
        case dict():
            return ", ".join(f"{name} {in_words(item)}" for name, item in value.items())
    return "none" if value is None else str(value)


def _argument(value: Any) -> str:
    is_sequence = isinstance(value, list) or (isinstance(value, dict) and {"$tuple", "$array"} & value.keys())
    return f"[{in_words(value)}]" if is_sequence else in_words(value) if isinstance(value, dict) else repr(value)


def _instance(thing: Any) -> dict[str, Any]:
    """Its class, with the arguments that differ from their defaults, if it keeps them as scikit-learn's do."""
    kind = type(thing)
    try:
        parameters = inspect.signature(kind).parameters
        names = thing.get_params(deep=False) if hasattr(thing, "get_params") else parameters
        given = {name: getattr(thing, name) for name in names}
    except (AttributeError, RuntimeError, TypeError, ValueError):
        return {"$other": _path(kind)}
    if not _is_estimator(kind):
        return {"$other": _path(kind)}
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    changed = {name: item for name, item in given.items() if name not in defaults or repr(item) != repr(defaults[name])}
    return {"$class": _path(kind), **to_plain(changed)}


def _is_estimator(kind: Any) -> bool:
    """Settings may come from anyone, so they make only what does nothing but keep its arguments."""
    return isinstance(kind, type) and (hasattr(kind, "fit") or hasattr(kind, "get_n_splits") or _is_our_record(kind))


def _is_our_record(kind: type) -> bool:
    return dataclasses.is_dataclass(kind) and getattr(sys.modules["bandpick"], kind.__name__, None) is kind


def _path(thing: Any) -> str:
    """The shortest name by which it can be imported, which outlasts a move to another private module."""
    parts, name = (getattr(thing, "__module__", None) or "numpy").split("."), thing.__name__
    modules = [".".join(parts[:count]) for count in range(1, len(parts) + 1)]
    public = (module for module in modules if getattr(sys.modules.get(module), name, None) is thing)
    return f"{next(public, modules[-1])}.{name}"


def _found(path: str) -> Any:
    module, _, name = path.rpartition(".")
    try:
        is_known = module.partition(".")[0] in _IMPORTED and "__" not in module
        return getattr(import_module(module) if is_known else sys.modules.get(module), name, None)
    except ImportError:
        return None
