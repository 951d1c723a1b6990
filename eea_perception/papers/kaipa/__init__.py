"""Kaipa, Bongard and Meltzoff (2009): hill climbers that read only the pixels they disagree about."""
