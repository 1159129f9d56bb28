"""The systems that are compared. Each module runs in its system's environment, and no other."""
