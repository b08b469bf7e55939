title: Word and sentence vectors under noise
description: >-
  Scores RoVe's sentence vectors beside a transformer, a spell checker and fastText, and its
  corrections beside SymSpell's.

vars:
  # The folder of the data, and a file in configs/ that names the sets in it.
  data: sample
  sets: sample
  levels: "0,0.1,0.2,0.3"
  repeats: 3
  # For `clauses`: CoNLL-U, parsed .spacy files, or text followed by --pipeline NAME.
  parsed: sample/parsed.conllu

directories: [metrics]

workflows:
  all: [sentences, misspellings, corrections]

commands:
  - name: sentences
    help: Score similarity, paraphrase, entailment and sentiment at each level
    no_skip: true
    script:
      - >-
        python scripts/sentences.py "${vars.data}" configs/${vars.sets}.json metrics
        --levels ${vars.levels} --repeats ${vars.repeats}

  - name: misspellings
    help: How often a misspelt word's nearest correct word is the one meant
    no_skip: true
    script:
      - python scripts/misspellings.py "${vars.data}" configs/${vars.sets}.json metrics
    outputs: [metrics/misspellings.json]

  - name: corrections
    help: Count the human errors that rove_normalizer fixes, and the right words that it changes
    no_skip: true
    script:
      - python scripts/corrections.py "${vars.data}" configs/${vars.sets}.json metrics
    outputs: [metrics/corrections.json]

  - name: tagging
    help: Score en_core_web_sm's tags with and without rove_normalizer
    no_skip: true
    script:
      - >-
        python scripts/tagging.py "${vars.data}" configs/${vars.sets}.json metrics
        --levels ${vars.levels} --repeats ${vars.repeats}
    outputs: [metrics/tagging/results.json]

  - name: clauses
    help: Tell held-out clauses from ones with a swapped argument
    no_skip: true
    script:
      - python scripts/clauses.py ${vars.parsed} --output metrics/clauses.json
    outputs: [metrics/clauses.json]
