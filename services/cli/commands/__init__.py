"""One module for each command or small group of them, found by `cli.discovery`.

A module ends with its table, as in `COMMANDS = {"status": status, "keys create": create}`. A name
of two words is in a group, whose help is in `GROUPS = {"keys": "Manage API keys."}`.

All are loaded for `--help`, so they import calls, and whatever else needs pydantic or a store,
inside the command that uses it.
"""
