"""How loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a plain loop that releases the GIL, cached on disk where a folder is writable.

    Every new machine pays for compiling, so a kernel holds scalar loops only: its caller
    allocates the arrays and passes the same types each time.
    """
    return cast(F, _Kernel(function))


def cache_is_empty() -> bool:
    """Tell whether `stats` has a folder for its compiled kernels, with none in it yet."""
    folder = _Kernel(cache_is_empty).compiled().stats.cache_path
    return folder is not None and not any(Path(folder).glob("*.nbc"))


class _Kernel:
    """Imports Numba at its first call, which `init` and `check` are mostly spared."""

    _making = Lock()

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled()(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """What Numba takes this for, where another kernel calls it."""
        return self.compiled()._numba_type_

    def compiled(self) -> Any:
        with self._making:
            if self._dispatcher is None:
                import numba

                self._dispatcher = numba.njit(**_OPTIONS)(self._function)
                # With a read-only installation and no home folder, each run compiles anew.
                with suppress(RuntimeError):
                    self._dispatcher.enable_caching()
        return self._dispatcher
