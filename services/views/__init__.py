"""All that is known of a subject, as one caller may see it. Every read starts here."""
