title: The thesis's comparisons
description: >-
  Trains and scores every system of the thesis's chapters 2 to 4 under its own protocols and noise,
  beside RoVe as it is shipped.

vars:
  # The folder of the public sets, laid out as configs/full.json says.
  data: assets
  # Each repeat trains again with another seed, on other noise. Raising it keeps what is done.
  repeats: 1
  # Trials at a time; -1 for one on each core.
  jobs: -1

directories: [training, metrics]

workflows:
  all: [vectors, classification, ner, report]
  quick: [run-quick, report-quick]

commands:
  - name: vectors
    help: "Chapter 2: word vectors, by paraphrase, entailment and sentiment"
    no_skip: true
    script:
      - >-
        python scripts/run.py configs/full.json "${vars.data}" metrics --chapters vectors
        --repeats ${vars.repeats} --jobs ${vars.jobs}
    outputs: [metrics/vectors.jsonl]

  - name: classification
    help: "Chapter 3: the classifiers"
    no_skip: true
    script:
      - >-
        python scripts/run.py configs/full.json "${vars.data}" metrics --chapters classification
        --repeats ${vars.repeats} --jobs ${vars.jobs}
    outputs: [metrics/classification.jsonl]

  - name: ner
    help: "Chapter 4: the entity recognizers"
    no_skip: true
    script:
      - >-
        python scripts/run.py configs/full.json "${vars.data}" metrics --chapters ner
        --repeats ${vars.repeats} --jobs ${vars.jobs}
    outputs: [metrics/ner.jsonl]

  - name: report
    help: Set the scores beside the thesis's
    no_skip: true
    script:
      - python scripts/report.py configs/full.json metrics
    outputs: [metrics/tables.md]

  - name: run-quick
    help: Every system and protocol for a few steps, on the sample
    no_skip: true
    script:
      - >-
        python scripts/run.py configs/quick.json sample metrics/quick --repeats ${vars.repeats}
        --jobs ${vars.jobs}
    outputs: [metrics/quick/ner.jsonl]

  - name: report-quick
    help: The tables of the quick run
    no_skip: true
    script:
      - python scripts/report.py configs/quick.json metrics/quick
    outputs: [metrics/quick/tables.md]
