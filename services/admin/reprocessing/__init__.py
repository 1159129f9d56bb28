"""Generations: building one beside the live one, comparing the two, and switching."""
