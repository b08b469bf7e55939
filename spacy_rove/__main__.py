"""`python -m spacy_rove` is the `rove` command, for where the environment is not on the PATH."""

from spacy_rove.cli import main

main()
