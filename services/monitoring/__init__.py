"""Live figures, and how well memory is serving."""
