"""Small frozen values: parts, observations and what is inferred from them."""
