"""Handing a session over: the calls, what a brief says, and how it is fitted to a budget."""

from afterlog.services.links.handover.calls import Handovers

__all__ = ["Handovers"]
