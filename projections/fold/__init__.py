"""The pure fold, from one record to its rows. It reads no clock, no random source and no model."""
