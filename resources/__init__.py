"""Example data, lessons and icons."""
