"""Pipeline components. `spacy_rove.factories` imports each on first use."""
