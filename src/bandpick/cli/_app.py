"""`bandpick app`: studies in the browser."""

import webbrowser
from pathlib import Path

import click

from bandpick.cli._options import FOLDER


@click.command(epilog="\b\nExamples:\n  bandpick app\n  bandpick app --folder ~/calibrations --port 8000 --no-browser")
@click.option(
    "--folder",
    type=FOLDER,
    default="bandpick-studies",
    show_default=True,
    help="Where the app keeps its studies and its copies of your files.",
)
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="By default 8642, or else any free port.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def app(folder: Path, port: int | None, no_browser: bool) -> None:
    """Run studies and use their models in your browser.

    The app works without a network, and only this computer can reach it. Ctrl-C ends it.
    """
    try:
        from bandpick.app import serve
    except ModuleNotFoundError as error:
        raise ImportError(f'The app needs {error.name}. Run: pip install "bandpick[app]"') from error

    def announce(address: str) -> None:
        click.echo(f"bandpick is running at {address}\nIts studies are in {folder.absolute()}. Press Ctrl-C to end it.")
        if not no_browser:
            webbrowser.open(address)

    commands = click.get_current_context().find_root().command
    assert isinstance(commands, click.Group)
    serve(folder, commands, port, announce)
