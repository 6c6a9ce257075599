"""The Numba settings that every kernel shares."""

import contextlib
import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES = b"".join(path.read_bytes() for path in sorted((Path(__file__).parent / "kernels").glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:10]


class _Cache(FunctionCache):
    """What `cache=True` installs, except that a damaged entry or a full disk only costs the time to compile."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all that it can compile, and SciPy with that. Finished code needs only its runtime.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # a pickle that is cut short can raise anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


def _in_one_stack(work: Callable[..., Any], *arguments: Any) -> Any:
    return work(*arguments)


# Python maps and unmaps 16 kB of stack whenever calls cross the end of a block, which the compiler's deep recursion may
# do half a million times. A frame this large starts a block of 1 MB, and leaves half of it to the calls below.
_in_one_stack.__code__ = _in_one_stack.__code__.replace(co_stacksize=2**16)


def inner(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. Unlike `njit`, this does not compile it again for each constant."""
    return register_jitable(**_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep it on disk."""
    # Numba's cache watches one file. It names its entries after the function, so this makes it watch them all.
    function.__qualname__ += f"_{_DIGEST}"
    compiled = numba.njit(function, **_OPTIONS)  # type: ignore[call-overload]
    compiled.compile = partial(_in_one_stack, compiled.compile)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = _Cache(function)
    return compiled
