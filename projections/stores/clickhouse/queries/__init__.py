"""The services' queries, by job. Those that fold a record or load a subject are in tables.py.

They give rows as they are stored. One that is erased and awaits its purge is the caller's to drop.
"""
