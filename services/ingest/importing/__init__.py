"""Brings messages in from files. `reading.py` shows the stages in order.

Every stage is a generator of pieces of bounded size. An empty piece means that the input is a pipe
with nothing to give just now, which lets the later stages send what they hold.
"""
