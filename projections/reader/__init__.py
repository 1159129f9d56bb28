"""The learned reader: a frozen multilingual encoder, and small heads that mark a turn's words.

It is the one part of reading that calls a model. Its marks are logged, and the fold makes claims
of them (extraction/learned/) without ever calling it.
"""
