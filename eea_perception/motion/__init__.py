"""Structure, joints and events, inferred from observations."""
