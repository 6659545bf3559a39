"""A night as HTML, JUnit XML, JSON and Markdown. Each escapes the text that comes from a game."""
