"""The browser console: static pages that use the public API with the signed-in key."""
