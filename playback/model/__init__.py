"""The plain values that all of playback shares: settings, results and the header."""
