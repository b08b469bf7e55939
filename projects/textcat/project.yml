title: Text classification under noise
description: >-
  Trains a RoVe text classifier and spaCy's default one, with and without the same noise, and
  plots each one's score against the level of typos in the test data.

vars:
  # A folder with train, dev and test files, one file, or a Hub id. Dev and test sets that are
  # missing are held out of train.
  data: sample
  # More options for `rove convert`, as in "--column text=review --column label=topic".
  convert: ""
  lang: en
  # rove-en, rove-multi, a folder or a Hub id; "null" starts from random weights.
  checkpoint: rove-en
  # The Hub encoder that `compare` fine-tunes.
  encoder: sentence-transformers/all-MiniLM-L6-v2
  name: rove_textcat
  version: 0.1.0
  # Numbers are quoted here, or spaCy would print 0.3 as 0.30000000000000004.
  train_level: "0.30"
  levels: "0,0.05,0.1,0.2,0.3"
  repeats: 5
  seed: 0
  # For `tuning`. Keep the leading space when you set this.
  factors: >-
    --set training.max_steps=450 --set training.patience=0
    --factor training.optimizer.learn_rate.initial_rate=0.001,0.002,0.004
    --factor training.dropout=0.1,0.2,0.4 --factor corpora.train.augmenter.level=0.1,0.3,0.5
    --factor corpora.train.augmenter.share=0.3,0.6,0.9
  # For `projection`: its rows, the words that truncation keeps, and the folds (1 for none).
  k: 10
  cut: 50
  folds: 3
  jobs: -1

directories: [corpus, training, metrics, packages]

workflows:
  all: [convert, train-rove, train-spacy, train-spacy-noised, evaluate, package]
  demo: [convert, train-rove, train-spacy, train-spacy-noised, evaluate]
  compare: [convert, train-rove, train-spacy, train-spacy-noised, evaluate-peers]
  long-texts: [convert, projection]
  searches: [convert, tuning]

commands:
  - name: convert
    help: Turn the data into train, dev and test .spacy files
    # A Hub id cannot be listed under deps, so this always runs. The rest run if its files change.
    no_skip: true
    script:
      - >-
        python -m spacy_rove convert "${vars.data}" --output corpus --task classification
        --lang ${vars.lang} --test-share 0.2 ${vars.convert}
    outputs: [corpus/train.spacy, corpus/dev.spacy, corpus/test.spacy]

  - name: train-rove
    help: Train RoVe, with noise
    script:
      - >-
        python -m spacy train configs/rove.cfg --output training/rove
        --paths.train corpus/train.spacy --paths.dev corpus/dev.spacy
        --nlp.lang ${vars.lang} --system.seed ${vars.seed}
        --paths.checkpoint "${vars.checkpoint}" --corpora.train.augmenter.level ${vars.train_level}
    deps: [configs/rove.cfg, corpus/train.spacy, corpus/dev.spacy]
    outputs: [training/rove/model-best]

  - name: train-spacy
    help: Train spaCy's default model on clean text
    script:
      - >-
        python -m spacy train configs/spacy.cfg --output training/spacy
        --paths.train corpus/train.spacy --paths.dev corpus/dev.spacy
        --nlp.lang ${vars.lang} --system.seed ${vars.seed}
        --corpora.train.augmenter.level 0.0 --corpora.train.augmenter.recase 0.0
    deps: [configs/spacy.cfg, corpus/train.spacy, corpus/dev.spacy]
    outputs: [training/spacy/model-best]

  - name: train-spacy-noised
    help: Train spaCy's default model with RoVe's noise
    script:
      - >-
        python -m spacy train configs/spacy.cfg --output training/spacy-noised
        --paths.train corpus/train.spacy --paths.dev corpus/dev.spacy
        --nlp.lang ${vars.lang} --system.seed ${vars.seed}
        --corpora.train.augmenter.level ${vars.train_level}
    deps: [configs/spacy.cfg, corpus/train.spacy, corpus/dev.spacy]
    outputs: [training/spacy-noised/model-best]

  - name: evaluate
    help: Score the three models at each level; write the table, the plot and the report
    no_skip: true
    script:
      - >-
        python -m spacy_rove evaluate RoVe=training/rove/model-best
        spaCy=training/spacy/model-best spaCy+noise=training/spacy-noised/model-best
        --data corpus/test.spacy --title "${vars.data}" --levels ${vars.levels}
        --repeats ${vars.repeats} --output metrics
    deps:
      - corpus/test.spacy
      - training/rove/model-best
      - training/spacy/model-best
      - training/spacy-noised/model-best
    outputs: [metrics/results.json, metrics/report.html, metrics/table.md, metrics/plot.png]

  - name: evaluate-peers
    help: Also train and score SymSpell before spaCy, an SVM and a Hub encoder
    no_skip: true
    script:
      - >-
        python -m spacy_rove.baselines RoVe=training/rove/model-best
        spaCy=training/spacy/model-best spaCy+noise=training/spacy-noised/model-best
        --symspell spaCy --svm --encoder "${vars.encoder}" --lang ${vars.lang} --corpus corpus
        --title "${vars.data}" --levels ${vars.levels} --repeats ${vars.repeats}
        --output metrics/compare
    outputs: [metrics/compare/results.json, metrics/compare/report.html]

  - name: objectives
    help: Compare the training objectives over three seeds, on dev
    script:
      - >-
        python scripts/objectives.py corpus metrics/objectives.md --lang ${vars.lang}
        --checkpoint "${vars.checkpoint}"
    deps: [corpus/train.spacy, corpus/dev.spacy]
    outputs: [metrics/objectives.md]

  - name: tuning
    help: Set `rove tune` beside grid search and random search
    no_skip: true
    script:
      - >-
        python scripts/tuning.py configs/rove.cfg corpus training/tuning metrics/tuning.md
        ${vars.factors} --set "paths.checkpoint=${vars.checkpoint}" --set nlp.lang=${vars.lang}
        --jobs ${vars.jobs}
    deps: [corpus/train.spacy, corpus/dev.spacy, corpus/test.spacy]
    outputs: [metrics/tuning.md]

  - name: projection
    help: Set the fixed-length projection beside truncation, padding and the mean
    no_skip: true
    script:
      - >-
        python scripts/projection.py corpus metrics/projection.md --k ${vars.k} --cut ${vars.cut}
        --folds ${vars.folds} --checkpoint "${vars.checkpoint}" --jobs ${vars.jobs}
    deps: [corpus/train.spacy, corpus/dev.spacy, corpus/test.spacy]
    outputs: [metrics/projection.md]

  - name: package
    help: Make the RoVe pipeline a package for pip
    script:
      - >-
        python -m spacy package training/rove/model-best packages --name ${vars.name}
        --version ${vars.version} --force
    deps: [training/rove/model-best]
    outputs: ["packages/${vars.lang}_${vars.name}-${vars.version}/dist"]
