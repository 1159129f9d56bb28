"""Withholds classes of data from the keys that are not allowed them.

A read is given a copy of its view with that data cut out, so nothing that ranks, packs or words
ever sees it. What any other call answers passes `guard` on its way out.
"""
