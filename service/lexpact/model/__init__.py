"""The decoder, its search and its update. Tensors in, tensors out."""
