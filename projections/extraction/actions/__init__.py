"""What the customer asks for and consents to, and what the agent promises, does or refuses."""
