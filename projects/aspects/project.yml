title: Aspects under noise
description: >-
  Learns what reviews talk about from unlabelled text and a few seed words, and plots the score
  against the level of typos in the test data.

vars:
  # Files, folders or Hub ids. The test data's labels are the aspects' names.
  train: sample/reviews.txt
  test: sample/test.csv
  # Keep the leading space when you set this, or spaCy takes it for an option of its own.
  aspects: >-
    --aspect Food=food,dish,delicious --aspect Staff=staff,service,waiter
    --aspect Ambience=ambience,atmosphere,decor
  levels: "0,0.1,0.2,0.3"
  repeats: 3
  # For `compare`: runs of each system, and the Hub encoder of the nearest seeds ("none" for none).
  seeds: 5
  encoder: sentence-transformers/all-MiniLM-L6-v2

directories: [training, metrics]

workflows:
  all: [train, evaluate]

commands:
  - name: train
    help: Learn the aspects
    script:
      # `rove train` never writes over a folder, and this one is the project's own.
      - python -c "import shutil; shutil.rmtree('training/aspects', ignore_errors=True)"
      - >-
        python -m spacy_rove train aspects --train "${vars.train}" ${vars.aspects}
        --output training/aspects
    no_skip: true
    outputs: [training/aspects]

  - name: evaluate
    help: Score the pipeline at each level; write the table, the plot and the report
    no_skip: true
    script:
      - >-
        python -m spacy_rove evaluate RoVe=training/aspects --task aspects --data "${vars.test}"
        --levels ${vars.levels} --repeats ${vars.repeats} --output metrics
    deps: [training/aspects]
    outputs: [metrics/results.json, metrics/report.html]

  - name: compare
    help: Train and score the thesis's systems and the nearest seeds, over several seeds
    no_skip: true
    script:
      - >-
        python scripts/compare.py "${vars.train}" "${vars.test}" metrics/compare ${vars.aspects}
        --levels ${vars.levels} --seeds ${vars.seeds} --encoder "${vars.encoder}"
    outputs: [metrics/compare/table.md]
