"""The form of a language's tables. The rules hold no words of their own.

Entries are regular expressions over folded text (see `folding`), so they are in lower case, and
full-width marks are ASCII ones.
"""
