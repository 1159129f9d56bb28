"""The examples that teach search, and how its small classifiers are fitted."""
