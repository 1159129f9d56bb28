"""A package, so that its fixtures end with it: Playwright holds this thread's event loop."""
