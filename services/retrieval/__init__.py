"""What an agent is handed: search, history, contexts and working memory."""
