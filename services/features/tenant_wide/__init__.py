"""Questions and corrections across a whole tenant."""
