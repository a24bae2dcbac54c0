"""The command line: arguments, messages and exit statuses.

Each command imports what it needs when it runs, so that `--help` answers at once.
"""

import signal
import sys
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from reportgen import __version__
from reportgen.errors import InputError, ReportgenError
from reportgen.organisms import DOWNLOADABLE
from reportgen.process import one_command
from reportgen.progress import Bar, Lines, Measured, Progress, downloads

app = typer.Typer(
    help="Turn a gene-expression study into an HTML and a PDF report.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
SpecFile = Annotated[Path, Argument(metavar="SPEC", help="The spec, a TOML file.")]


class Status(IntEnum):
    FAILED = 1
    BAD_INPUT = 2
    CAUTIONS = 3
    NO_PDF = 4


class Format(StrEnum):
    HTML = "html"
    PDF = "pdf"


class Demo(StrEnum):
    COHORT = "cohort"
    EXPERIMENT = "experiment"


def _say(message: object) -> None:
    print(message, file=sys.stderr)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"reportgen {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


@app.command()
def build(
    spec: SpecFile,
    out: Annotated[Path | None, Option(metavar="DIR", help="The output folder.")] = None,
    formats: Annotated[
        list[Format] | None,
        Option("--format", case_sensitive=False, help="A report to write; may be repeated."),
    ] = None,
    threads: Annotated[
        int | None, Option(metavar="N", min=1, help="Default: the CPUs available.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Exit with 3 if there are cautions.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Print only what fails the build.")] = False,
    verbose: Annotated[
        bool, Option("--verbose", help="Print each stage's time and memory.")
    ] = False,
) -> None:
    """Analyse a study and write its report.

    Exit status: 0 built; 1 failed; 2 a fault in the spec or an input; 3 built, with cautions under
    --strict; 4 built, but without the PDF.
    """
    from reportgen.commands import build as run

    shown = Measured if verbose else Progress if quiet else Bar if sys.stderr.isatty() else Lines
    with shown() as progress:
        built = run.build(spec, out, formats=formats, threads=threads, progress=progress)  # type: ignore[arg-type]
    if strict or not quiet:
        for caution in built.cautions:
            _say(f"Caution: {caution}")
    for old, new in built.kept.items():
        _say(f"{old} had been edited, and is kept as {new}.")
    if not quiet:
        for advice in built.results["advice"]:
            _say(f"Advice: {advice}")
        for output in built.results["outputs"]:
            if output["name"].endswith((".html", ".pdf")):
                print(f"Wrote {built.directory / output['name']}")
    if built.pdf_error:
        _say(f"The PDF could not be made. {built.pdf_error}")
        raise typer.Exit(Status.NO_PDF)
    if strict and built.cautions:
        raise typer.Exit(Status.CAUTIONS)


@app.command()
def check(spec: SpecFile) -> None:
    """Validate a spec and its files, and say what was understood."""
    from reportgen.commands.check import check_spec

    print("\n".join(check_spec(spec)))


@app.command()
def init(
    expression: Annotated[
        Path,
        Argument(
            metavar="EXPRESSION",
            help="A matrix, a folder of one-sample files, or a table of results.",
        ),
    ],
    samples: Annotated[Path | None, Argument(metavar="[SAMPLES]", help="The sample table.")] = None,
    out: Annotated[Path, Option(metavar="SPEC", help="The spec to write.")] = Path("spec.toml"),
    probes: Annotated[
        Path | None, Option(metavar="FILE", help="The genes of the probes or transcripts.")
    ] = None,
) -> None:
    """Look at a study's files and write a spec for them."""
    from reportgen.commands.init import write_spec

    print("\n".join(write_spec(expression, samples, out, probes)))


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to put it.")],
    study: Annotated[
        Demo,
        Option(help="128 leukaemia patients, or a simulated mouse experiment of 12 samples."),
    ] = Demo.COHORT,
) -> None:
    """Copy a sample study and its spec into a folder."""
    from reportgen.commands.demo import copy_demo

    print(f"Wrote the sample study. Next: reportgen build {copy_demo(folder, study)}")


@app.command()
def fetch(
    organism: Annotated[
        str,
        Argument(
            metavar="ORGANISM",
            help=f"One of {', '.join(DOWNLOADABLE)}.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for a spec to name.")],
    address: Annotated[
        list[str] | None,
        Option(
            metavar="PART=URL",
            help="Take ontology, associations, genes or reactome from here; may be repeated.",
        ),
    ] = None,
    mirror: Annotated[
        str, Option(metavar="URL", help="Take all files, by their usual names, from this folder.")
    ] = "",
) -> None:
    """Download the current annotation of an organism."""
    from reportgen.commands.fetch import fetch as download

    addresses = dict(pair.partition("=")[::2] for pair in address or ())
    with downloads() as progress:
        lines = download(organism, out, addresses=addresses, mirror=mirror, progress=progress)
    print("\n".join(lines))


@app.command()
def schema() -> None:
    """Print the JSON Schema of the spec, for editors."""
    from reportgen.spec.schema import schema_json

    print(schema_json(), end="")


def main() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        with one_command():
            app(prog_name="reportgen")
    except InputError as error:
        _say(error)
        sys.exit(Status.BAD_INPUT)
    except (ReportgenError, OSError) as error:
        _say(error)
        sys.exit(Status.FAILED)
    except MemoryError:
        _say("The build ran out of memory.")
        sys.exit(Status.FAILED)
