"""The calls that read and write working memory."""
