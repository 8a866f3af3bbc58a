"""Golden: the golden test set for an AI agent.

    import goldenapp

    report = goldenapp.run("tests/golden", "http://localhost:8080/agent")
    assert report.gate == "green", report.explain()

Importing this package loads nothing else, since pytest and every command import it. The names of the Python API are
loaded on first use, and need neither Django nor Celery. See docs/python-api.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"
__all__ = ["CaseSet", "Grade", "InvalidInput", "Report", "grade", "load_set", "run"]

if TYPE_CHECKING:
    from goldenapp.python_api import CaseSet, Grade, InvalidInput, Report, grade, load_set, run
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("goldenapp.python_api"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
