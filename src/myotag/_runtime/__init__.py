"""Threads, compiling, vectors and process settings."""
