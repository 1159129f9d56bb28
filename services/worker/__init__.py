"""A fleet's worker: it folds its share of the partitions, embeds its share, or both."""
