title: Pretrain a RoVe checkpoint
description: >-
  Pretrains word vectors on plain text. A command that is stopped goes on from its last saved state
  when it is run again.

vars:
  # A file, a folder or a Hub id. For `recipe`, the folder that holds the recipe's files.
  text: sample/text.txt
  lang: en
  teacher: sentence-transformers/paraphrase-MiniLM-L6-v2
  # Enough for the sample. For real text, give thousands.
  steps: 50
  recipe: rove-en

directories: [training]

workflows:
  all: [negative-sampling]

commands:
  - name: negative-sampling
    help: Train with the thesis's objective, which needs no teacher
    no_skip: true
    script:
      - >-
        python -m spacy_rove pretrain "${vars.text}" --lang ${vars.lang} --steps ${vars.steps}
        --output training/negative-sampling
    outputs: [training/negative-sampling/model]

  - name: distil
    help: Learn a Hub encoder's view of the clean text from noisy copies
    no_skip: true
    script:
      - >-
        python -m spacy_rove pretrain "${vars.text}" --lang ${vars.lang} --steps ${vars.steps}
        --teacher "${vars.teacher}" --output training/distilled
    outputs: [training/distilled/model]

  - name: recipe
    help: Run a file in recipes/, such as that of a shipped checkpoint
    no_skip: true
    script:
      - >-
        python -m spacy_rove pretrain "${vars.text}" --recipe recipes/${vars.recipe}.json
        --output training/${vars.recipe}
    outputs: ["training/${vars.recipe}/model"]
