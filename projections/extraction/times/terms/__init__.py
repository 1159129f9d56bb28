"""What words about time can mean, in any language. The tables map wordings to these."""
