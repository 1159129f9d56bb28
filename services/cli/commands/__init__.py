"""One module for each command or small group of them, each listed in `cli.main`.

All are loaded for `--help`, so they import calls, and whatever else needs pydantic or a store,
inside the command that uses it.
"""
