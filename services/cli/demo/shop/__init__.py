"""Two made-up months at a shop's support desk, for the console to show."""
