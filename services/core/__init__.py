"""What every service stands on: settings, stores, the caller and what it may do."""
