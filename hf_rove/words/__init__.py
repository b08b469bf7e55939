"""From a spelling to a vector: BME, hashed n-grams and the soft lexicon."""
