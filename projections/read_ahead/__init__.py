"""Spreads the built-in rules, which are most of a fold's work, over helper processes.

The rules are a pure function of a turn and the dialogue before it, so any process may apply them.
The fold uses a helper's reading only if it is of just those two, and reads for itself when none
has come. So a helper that is slow, gone or working from a wrong guess changes no result.
"""
