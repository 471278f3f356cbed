"""The hand-written code that generated files call."""
