"""Checking a candidate function on inputs that the search did not use."""
