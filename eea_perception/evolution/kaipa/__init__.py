"""The part of kaipa2009 that users may replace with their own."""
