"""The `pestvision` command. Each module imports what is heavy inside its function, so that `--help` is quick."""

import io
import os
import sys
from typing import Annotated

import typer

from pestvision import __version__
from pestvision.cli import analyze, backup, farm, importing, prune, queue, report, serve, taxa, teach, train

FOR_TRAINING = ("sklearn", "pycocotools", "torch_pruning", "niapy")

app = typer.Typer(
    help="Pests, diseases and natural enemies from field photos.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


# In the order of `--help`.
app.command()(serve.serve)
app.command()(analyze.analyze)
app.command("import")(queue.import_photos)
app.command()(queue.worker)
app.command()(queue.reanalyze)
app.command()(queue.status)
app.command()(farm.place)
app.command()(farm.export)
app.command()(backup.backup)
app.command()(backup.restore)
app.command()(farm.export_boxes)
app.command()(train.train)
app.command()(train.evaluate)
app.command()(train.rebuild)
app.command()(prune.prune)
app.command()(teach.teach)
app.command()(teach.models)
app.command()(teach.inaturalist)
app.command()(report.report)
app.add_typer(farm.fields, name="fields")
app.add_typer(taxa.taxa, name="taxa")
app.add_typer(importing.tallies, name="tallies")
app.add_typer(importing.treatments, name="treatments")
app.add_typer(importing.imports, name="imports")
app.add_typer(serve.users, name="users")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows would write a file in a code page that lacks most letters.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.environ["PYTHONIOENCODING"] = "utf-8:backslashreplace"  # The analysis process writes to the same streams.
    # On Windows, Typer would expand wildcards and variables in every argument, also in `--missing "*"`.
    arguments = [os.path.expanduser(word) if word[:2] in ("~/", "~\\") else word for word in sys.argv[1:]]  # noqa: PTH111
    try:
        app(arguments, prog_name="pestvision")
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ModuleNotFoundError as error:
        if error.name not in FOR_TRAINING:
            raise
        sys.exit('This command needs the packages for training. In the clone, run: pip install -e ".[train]"')
    except Exception as error:
        from pestvision.records import InputError  # It brings NumPy along.

        if not isinstance(error, InputError):
            raise
        sys.exit(str(error))
