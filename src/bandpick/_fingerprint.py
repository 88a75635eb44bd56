"""A digest of whatever decides a result, equal in every process, so that a stored result is reused only if still right.

Objects count by their class and state, and installed code by its name and edition. A user's own code counts as it is
loaded, with all that it refers to, since a notebook has no source file. When unsure, the digest differs.

A hash of a pickle will not do. `joblib.hash` knows a user's class only by its name, and cloudpickle adds a random id
and the file's name, which a notebook changes at each start.
"""

import copyreg
import functools
import hashlib
import io
import itertools
import platform
import secrets
import sys
import threading
import types
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_ATOMS = (type(None), bool, int, float, complex, str, bytes, range, slice, type(...), np.generic, np.dtype, Path)
_STATELESS = (type(threading.Lock()), type(threading.RLock()), types.GetSetDescriptorType, types.MemberDescriptorType)
# What Python notes in a class about its place, its types or its use.
_NOTES = ("__module__", "__firstlineno__", "__annotat", "__slotnames__", "_abc_impl")


def fingerprint(*things: Any) -> str:
    digest = hashlib.sha256()
    for part in _parts(things, {}, itertools.count()):
        digest.update(part.encode(errors="backslashreplace") if isinstance(part, str) else part)
        digest.update(b"\0")
    return digest.hexdigest()


@functools.cache
def versions() -> dict[str, str]:
    """Those of Python and the numerical libraries."""
    libraries = ("numpy", "scipy", "scikit-learn", "pandas", "numba")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}


@functools.cache
def environment() -> str:
    """A digest of what every result depends on: bandpick's source, Python and the numerical libraries."""
    sources = [file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py"))]
    return fingerprint(versions(), [hashlib.sha256(text).digest() for text in sources])


def is_installed(module_name: str) -> bool:
    """Whether a module belongs to bandpick, to Python or to an installed package, and not to the user's own work."""
    is_ours = module_name.partition(".")[0] in {"bandpick", *sys.stdlib_module_names}
    return is_ours or _in_a_package_folder(_file_of(module_name))


def _parts(thing: Any, seen: dict[int, tuple[int, Any]], numbers: Iterator[int]) -> Iterator[Any]:
    if isinstance(thing, _ATOMS):
        yield repr(thing.item() if isinstance(thing, np.number) else thing)
    elif type(thing) in (np.ndarray, np.memmap) and thing.dtype.kind in "biuf":
        yield f"{thing.dtype.str}{thing.shape}"
        yield np.ascontiguousarray(thing).data
    elif id(thing) in seen:
        yield f"again {seen[id(thing)][0]}"
    else:
        seen[id(thing)] = (next(numbers), thing)
        yield f"{type(thing).__name__}("
        for content in _contents(thing):
            yield from _parts(content, seen, numbers)
        yield ")"
        # Code is read once, however many paths lead to it. Equal values count alike, shared or not.
        if not isinstance(thing, type | types.FunctionType | types.ModuleType):
            del seen[id(thing)]


def _contents(thing: Any) -> list[Any]:
    if type(thing) in (list, tuple):
        return list(thing)
    if type(thing) in (dict, types.MappingProxyType):
        return list(thing.items())
    if type(thing) in (set, frozenset):
        return sorted(map(fingerprint, thing))
    if type(thing) is np.ndarray:
        return [thing.dtype, thing.tolist()]
    if isinstance(thing, pd.DataFrame):  # whose pickle depends on how it was put together
        return [thing.columns, *(column for _, column in thing.items())]
    if isinstance(thing, pd.Series | pd.Index):
        return [thing.to_numpy(), str(thing.dtype), getattr(thing, "index", None)]
    if isinstance(thing, types.ModuleType | type):
        return _namespace(thing)
    if isinstance(thing, types.FunctionType):
        return _function(thing)
    if isinstance(thing, types.CodeType):
        arguments = [thing.co_varnames, thing.co_argcount, thing.co_kwonlyargcount]
        return [thing.co_code, thing.co_exceptiontable, thing.co_consts, thing.co_names, arguments]
    if isinstance(thing, types.MethodType | staticmethod | classmethod):
        return [getattr(thing, "__self__", None), thing.__func__]
    if isinstance(thing, property):
        return [thing.fget, thing.fset]
    if type(thing).__module__.startswith("numba.") and hasattr(thing, "py_func"):  # whose pickle holds a random id
        return [thing.py_func, thing.targetoptions]
    return _state(thing)


def _state(thing: Any) -> list[Any]:
    """What pickle would save."""
    if isinstance(thing, _STATELESS) or (isinstance(thing, io.IOBase) and thing in (sys.stdout, sys.stderr)):
        return []
    try:
        reduce = copyreg.dispatch_table.get(type(thing))
        state = reduce(thing) if reduce else thing.__reduce_ex__(4)
    except Exception:  # such as an open file or a connection, which may give anything next time
        return [secrets.token_hex()]
    if isinstance(state, str):  # saved by name, like a compiled or a cached function
        return [state, _edition(getattr(thing, "__module__", None) or ""), getattr(thing, "__wrapped__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in state]


def _namespace(thing: Any) -> list[Any]:
    """A module or a class."""
    name = thing.__name__
    if isinstance(thing, types.ModuleType):
        members = {key: member for key, member in vars(thing).items() if not key.startswith("__")}
        return [name, _edition(name) if is_installed(name) else members]
    module = thing.__module__
    is_defined_there = module == "builtins" or getattr(sys.modules.get(module), name, None) is thing
    if is_installed(module) and is_defined_there:
        return [module, name, _edition(module)]
    members = {key: member for key, member in sorted(vars(thing).items()) if not key.startswith(_NOTES)}
    return [name, type(thing), thing.__bases__, members]


def _function(function: types.FunctionType) -> list[Any]:
    module = function.__globals__.get("__name__", "")  # `__module__` may be copied from a function that it wraps
    cells = [cell.cell_contents for cell in function.__closure__ or () if cell != types.CellType()]
    own = [function.__code__, function.__defaults__, function.__kwdefaults__, cells]
    if is_installed(module):
        return [module, _edition(module), own]
    known = function.__globals__
    used = {name: known[name] if name in known else _local_source(name) for name in _names(function.__code__)}
    return [own, vars(function), used]


def _names(code: types.CodeType) -> Iterator[str]:
    yield from (name for name in code.co_names if not name.startswith("__"))
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _local_source(name: str) -> list[bytes]:
    """The source of the user's module or package of this name, which a function may import only when it runs."""
    package = name.partition(".")[0]
    spec = PathFinder.find_spec(package)
    file = Path(spec.origin if spec and spec.origin else "")
    if not file.is_file() or is_installed(package) or _in_a_package_folder(file):
        return []
    return [each.read_bytes() for each in (sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file])]


@functools.cache
def _edition(module_name: str) -> str:
    """The package's version and the module's source, since a user's own package may be reinstalled as one version."""
    release = getattr(sys.modules.get(module_name.partition(".")[0]), "__version__", None)
    file = _file_of(module_name)
    source = file.read_bytes() if file.suffix == ".py" and file.is_file() else b""
    return fingerprint(environment(), str(release), hashlib.sha256(source).digest())


def _file_of(module_name: str) -> Path:
    return Path(getattr(sys.modules.get(module_name), "__file__", None) or "")


def _in_a_package_folder(file: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
