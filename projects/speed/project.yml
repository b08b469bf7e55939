title: Speed beside the peers
description: Times each of RoVe's interfaces beside its peer, in one run and on the same input.

vars:
  # Text that no model has seen, classified texts, and tagged entities: files, folders or Hub ids.
  text: sample/text.txt
  classes: sample/classes.csv
  entities: sample/entities.conll
  lang: en
  threads: 1
  # The transformer that is the peer outside spaCy.
  minilm: sentence-transformers/all-MiniLM-L6-v2
  # The words that `memory` reads, and the distinct tuples that `companions` factorises.
  words: 10000000
  tuples: 1000000
  # Races to run, with commas between them. The README lists them all.
  races: tok2vec,textcat,ner,training

directories: [metrics]

workflows:
  all: [interfaces, noise, startup, companions, memory]

commands:
  - name: interfaces
    help: Words per second in batches and on a long document, and the wait for one short text
    no_skip: true
    script:
      - >-
        python scripts/interfaces.py "${vars.text}" "${vars.classes}" "${vars.entities}"
        --lang ${vars.lang} --threads ${vars.threads} --races ${vars.races}
        --minilm "${vars.minilm}" --output metrics/interfaces.json
    outputs: [metrics/interfaces.json]

  - name: noise
    help: Characters per second of the noise, beside nlpaug and textnoisr
    no_skip: true
    script:
      - python scripts/noise.py "${vars.text}" --output metrics/noise.json
    outputs: [metrics/noise.json]

  - name: startup
    help: Seconds from starting Python to a result
    no_skip: true
    script:
      - python scripts/startup.py --output metrics/startup.json
    outputs: [metrics/startup.json]

  - name: companions
    help: The projection's PCA beside scikit-learn's, and the clause factorisation beside pyttb's
    no_skip: true
    script:
      - >-
        python scripts/companions.py "${vars.text}" --tuples ${vars.tuples}
        --output metrics/companions.json
    outputs: [metrics/companions.json]

  - name: memory
    help: Memory over a stream of ever-new noisy text, and the cost of ever longer texts
    no_skip: true
    script:
      - python scripts/memory.py "${vars.text}" --words ${vars.words} --output metrics/memory.json
    outputs: [metrics/memory.json]
