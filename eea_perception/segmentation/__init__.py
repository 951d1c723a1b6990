"""Which pixels are a thing's, how far away they are, and what things stand on."""
