"""The commands behind ./dev, and the build backend behind pip install."""
