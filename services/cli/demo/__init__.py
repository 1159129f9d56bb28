"""A support story, run against a real store. All that it shows is read back from that store."""
