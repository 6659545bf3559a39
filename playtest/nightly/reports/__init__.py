"""A night as a page, as JUnit XML, as JSON and as Markdown. A game's text stays text in each."""
