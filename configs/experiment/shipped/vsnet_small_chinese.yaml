# @package _global_
defaults:
  - /experiment/vsnet_small@_global_

name: vsnet_small_chinese
model:
  init: vsnet_small
  arguments:
    unfold: 1
    tied: true
  decoding:
    languages: [en, zh]
task:
  monitor: characters
optim:
  lr: 1.2e-3
  head_rate: 3.0
  weight_decay: 0.03
  decay: 0.75
data:
  root: data
  synthetic: 0.98
  script: chinese
  script_share: 0.92
  batch_size: 72
  corpus:
    - ${data.root}/text/zh_prose.txt
    - ${data.root}/text/zh_prose.txt
    - ${data.root}/text/zh_terms.txt
    - ${data.root}/text/zh_firms.txt
    - ${data.root}/text/zh_places.txt
    # Made from the files above by `opencc -c s2t.json`.
    - ${data.root}/text/zh_prose_traditional.txt
    - ${data.root}/text/zh_terms_traditional.txt
  train:
    - ${data.root}/photos/total_text/train
  synthetic_val: 600
  val:
    - ${data.root}/words/zh_games/val
    - ${data.root}/words/zh_plates/val
    - ${data.root}/pages/screens_chinese/val
