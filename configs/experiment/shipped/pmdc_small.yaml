# @package _global_
defaults:
  - /experiment/pmdc_small@_global_

model:
  arguments:
    strength: 1.0
optim:
  lr: 8.0e-4
  decay: 0.8
task:
  unguided: 0.12
  weights:
    reading: 1.0
    text_share: 1.0
    knee: 2.0
data:
  root: data
  script: chinese
  script_share: 0.2
  corpus: ["${data.root}/text/zh_prose.txt", "${data.root}/text/zh_terms.txt"]
  train:
    - {path: "${data.root}/pairs/textzoom/train", weight: 40}
    - {path: "${data.root}/words/iiit5k/train", weight: 8}
    - {path: "${data.root}/photos/total_text/train", weight: 22}
    - {path: "${data.root}/pages/sroie/train", weight: 25}
    - {path: "${data.root}/pages/tapus/train", weight: 5}
  val:
    - ${data.root}/pairs/textzoom/val
    - ${data.root}/words/svt/val
  synthetic: 0.72
  synthetic_val: 1600
  batch_size: 48
