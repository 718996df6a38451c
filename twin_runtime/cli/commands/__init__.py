"""One module for each family of commands, each with a `commands` Typer.

`twin --help` imports them all, so they import the numeric stack only inside their functions.
"""
