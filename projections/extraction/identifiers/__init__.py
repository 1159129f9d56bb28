"""Order, ticket and tracking ids, e-mail addresses and phone numbers."""
