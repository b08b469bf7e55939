"""spaCy adapters for RoVe. spaCy finds them through entry points, so no import is needed."""
