# @package _global_
defaults:
  - /experiment/shipped/pmdc_small@_global_

model:
  arguments:
    strength: 1.0
task:
  weights:
    reading: 1.0
    text_share: 1.0
data:
  train:
    - {path: "${data.root}/pairs/textzoom/train", weight: 55}
    - {path: "${data.root}/words/iiit5k/train", weight: 12}
    - {path: "${data.root}/photos/total_text/train", weight: 33}
  synthetic: 0.7
  synthetic_val: 800
  batch_size: 384
  workers: 13
  echo: 600
optim:
  weight_decay: 0.03
  warmup: 0.04
  decay: 0.35
trainer:
  minutes: 13
  validations: 1
