"""Is this pixel the object? An answer for each kind of target."""
