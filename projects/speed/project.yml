title: Speed beside the peers
description: Times each of RoVe's interfaces beside its peer, in one run and on the same input.

vars:
  # Text that no model has seen, classified texts, and tagged entities: files, folders or Hub ids.
  text: sample/text.txt
  classes: sample/classes.csv
  entities: sample/entities.conll
  lang: en
  threads: 1
  # Races to run, with commas between them. The README lists them all.
  races: tok2vec,textcat,ner,training

directories: [metrics]

workflows:
  all: [interfaces, noise, startup]

commands:
  - name: interfaces
    help: Words per second in batches and on a long document, and the wait for one short text
    no_skip: true
    script:
      - >-
        python scripts/interfaces.py "${vars.text}" "${vars.classes}" "${vars.entities}"
        --lang ${vars.lang} --threads ${vars.threads} --races ${vars.races}
        --output metrics/interfaces.json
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
