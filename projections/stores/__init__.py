"""Where the fold's results are kept: all SQL, and all of Redis."""
