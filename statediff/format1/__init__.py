"""Frozen: captures and decodes the snapshots of format 1, for the first release's recordings.

Any change to the bytes that this writes makes those recordings diverge.
"""
