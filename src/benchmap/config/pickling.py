"""A Python object as the text of a module that rebuilds it.

A cell's key holds the checksum of that text, so no change to the object can leave an old score in place. The
pickle omits what differs between two runs of the same code, so that an unchanged object is not fitted again.
"""

import base64
import dis
import functools
import io
import pickle
import sys
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
from cloudpickle.cloudpickle import _DYNAMIC_CLASS_TRACKER_BY_ID

_MODULE = '''"""Written by benchmap.run for an estimator that was given as a Python object."""

import base64
import inspect
import pickle
import sys

if sys.implementation.cache_tag != "{python}":
    raise ImportError("this estimator was pickled by {python}, and runs on no other Python")
if False:  # benchmap finds the code that the pickle uses by these lines.
    import {imports}

_PICKLE = base64.b64decode("{content}")


def {name}(**params):
    # Each fit gets its own copy of the class, its globals and its arguments.
    return pickle.loads(_PICKLE)(**params)


{name}.__signature__ = inspect.signature(pickle.loads(_PICKLE))
'''
_PythonPickler: Any = pickle._Pickler
_CACHED_FUNCTION = type(functools.cache(print))


def module_text(make: Callable[..., Any], name: str) -> str:
    """Return a module whose function `name` calls a new copy of `make`."""
    pickler = _Pickler(buffer := io.BytesIO())
    pickler.dump(make)
    modules = {module for module in pickler.modules if all(map(str.isidentifier, module.split(".")))}
    return _MODULE.format(
        python=sys.implementation.cache_tag,
        imports=", ".join(sorted(modules | {"pickle"})),
        content=base64.b64encode(buffer.getvalue()).decode(),
        name=name,
    )


def dumps(value: Any) -> bytes:
    _Pickler(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()


class _Pickler(_PythonPickler):
    """cloudpickle's reductions in Python's own pickler, which unlike the compiled one can be extended."""

    dispatch_table = cloudpickle.Pickler.dispatch_table

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=4)
        self._by_value = cloudpickle.Pickler(io.BytesIO())
        self.modules: set[str] = set()
        """The modules that the pickle or its code imports."""

    def save(self, obj: Any, save_persistent_id: bool = True) -> None:
        # cloudpickle gives each class a random id, which is optional.
        is_class_id = type(obj) is str and obj in _DYNAMIC_CLASS_TRACKER_BY_ID
        super().save(None if is_class_id else obj, save_persistent_id)

    def memoize(self, obj: Any) -> None:
        # Whether two equal constants are one object depends on how their code was compiled.
        if type(obj) not in (str, bytes, tuple, frozenset):
            super().memoize(obj)

    def save_global(self, obj: Any, name: str | None = None) -> None:
        name = name or obj.__qualname__
        self._note(getattr(obj, "__module__", None) or "builtins", name)
        super().save_global(obj, name)

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            return self._without_position(obj)
        if isinstance(obj, ModuleType):
            self._note(obj.__name__, obj.__name__)
        elif type(obj) in (set, frozenset) and all(isinstance(item, str | int | float) for item in obj):
            return type(obj), (sorted(obj, key=repr),)
        elif isinstance(obj, _CACHED_FUNCTION) and obj.__module__ == "__main__":
            return functools.lru_cache, (obj.__wrapped__, obj.cache_parameters()["typed"])
        elif type(obj) is functools.cached_property:
            return type(obj), (obj.func,), {"attrname": obj.attrname}
        reduced = self._by_value.reducer_override(obj)
        if reduced is not NotImplemented and isinstance(obj, FunctionType):
            reduced[1][1].pop("__file__", None)  # Code that uses it holds it among its own globals.
        elif reduced is not NotImplemented and len(reduced) > 2:
            # Python adds these to a class as it is copied, inspected or moved within its file.
            attributes = reduced[2][0]
            for key in ("__slotnames__", "__firstlineno__"):
                attributes.pop(key, None)
            if attributes.get("__annotations__") == {}:
                del attributes["__annotations__"]
        return reduced

    def _without_position(self, code: CodeType) -> Any:
        """Reduce code without its file and first line. Tracebacks then count lines from each `def`."""
        module = ""
        for step in dis.get_instructions(code):
            if step.opname == "IMPORT_NAME":
                self._note(module := step.argval, module)
            elif step.opname == "IMPORT_FROM":
                self.modules.add(f"{module}.{step.argval}")
        moved = code.replace(co_filename="<object>", co_firstlineno=1)
        return self.dispatch_table[CodeType](moved)

    def _note(self, module: str, name: str) -> None:
        if module == "__main__":
            raise pickle.PicklingError(f"`{name}` exists only in this process")
        self.modules.add(module)
