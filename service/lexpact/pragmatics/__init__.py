"""Rational Speech Acts over a lexicon matrix. Knows nothing of images or text."""
