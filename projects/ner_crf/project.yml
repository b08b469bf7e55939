title: Named entities under noise
description: >-
  Trains RoVe with a CRF, and plots its entity F1 against the level of typos in the test data.

vars:
  # A folder with train, dev and test files, one file, or a Hub id. Dev and test sets that are
  # missing are held out of train.
  data: sample
  # More options for `rove convert`, as in "--column tags=3".
  convert: ""
  lang: en
  # rove-en, rove-multi, a folder or a Hub id; "null" starts from random weights.
  checkpoint: rove-en
  # The Hub encoder that `compare` fine-tunes.
  encoder: sentence-transformers/all-MiniLM-L6-v2
  # A trained model for `compare`, as NAME=MODEL. It must know the data's entity types.
  peer: BERT=dslim/bert-base-NER
  name: rove_ner
  version: 0.1.0
  # Numbers are quoted here, or spaCy would print 0.3 as 0.30000000000000004.
  train_level: "0.30"
  levels: "0,0.05,0.1,0.2,0.3"
  repeats: 5
  seed: 0

directories: [corpus, training, metrics, packages]

workflows:
  all: [convert, train-rove, evaluate, package]
  compare: [convert, train-rove, train-spacy, train-spacy-noised, evaluate-peers]

commands:
  - name: convert
    help: Turn the data into train, dev and test .spacy files
    # A Hub id cannot be listed under deps, so this always runs. The rest run if its files change.
    no_skip: true
    script:
      - >-
        python -m spacy_rove convert "${vars.data}" --output corpus --task ner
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
    help: Score RoVe at each level; write the table, the plot and the report
    no_skip: true
    script:
      - >-
        python -m spacy_rove evaluate RoVe=training/rove/model-best
        --data corpus/test.spacy --title "${vars.data}" --levels ${vars.levels}
        --repeats ${vars.repeats} --output metrics
    deps: [corpus/test.spacy, training/rove/model-best]
    outputs: [metrics/results.json, metrics/report.html, metrics/table.md, metrics/plot.png]

  - name: evaluate-peers
    help: Score all, with SymSpell before spaCy, a trained peer and a fine-tuned encoder
    no_skip: true
    script:
      - >-
        python -m spacy_rove.baselines RoVe=training/rove/model-best
        spaCy=training/spacy/model-best spaCy+noise=training/spacy-noised/model-best
        ${vars.peer} --symspell spaCy --encoder "${vars.encoder}"
        --lang ${vars.lang} --corpus corpus --title "${vars.data}" --levels ${vars.levels}
        --repeats ${vars.repeats} --output metrics/compare
    outputs: [metrics/compare/results.json, metrics/compare/report.html]

  - name: calibration
    help: Print how far the entities' confidences are from how often they are right
    no_skip: true
    script:
      - python scripts/calibration.py training/rove/model-best corpus/test.spacy
    deps: [corpus/test.spacy, training/rove/model-best]

  - name: package
    help: Make the RoVe pipeline a package for pip
    script:
      - >-
        python -m spacy package training/rove/model-best packages --name ${vars.name}
        --version ${vars.version} --force
    deps: [training/rove/model-best]
    outputs: ["packages/${vars.lang}_${vars.name}-${vars.version}/dist"]
