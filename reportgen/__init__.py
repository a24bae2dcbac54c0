"""From a gene-expression study to an HTML and a PDF report."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reportgen.commands.build import Build, build, input_files
    from reportgen.errors import InputError, ReportgenError

__version__ = "0.2.0"
__all__ = ["Build", "InputError", "ReportgenError", "__version__", "build", "input_files"]


def __getattr__(name: str) -> Any:
    """Import the public names on first use, so that `reportgen --help` stays quick."""
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    module = "errors" if name.endswith("Error") else "commands.build"
    return getattr(import_module(f"reportgen.{module}"), name)
