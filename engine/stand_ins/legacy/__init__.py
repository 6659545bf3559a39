"""Shims as recordings under rules 1 need them. Those hold their names, so rename nothing here."""
