"""Takes card numbers, passwords and API keys out of what is about to be logged."""

from afterlog.services.masking.json_values import mask_json, mask_text
from afterlog.services.masking.messages import mask_messages

__all__ = ["mask_json", "mask_messages", "mask_text"]
