# @package _global_
defaults:
  - /experiment/vsnet_small@_global_

model:
  grow_charset: false
  decoding:
    languages: [en, fr, de, es, it, pt, nl]
    sharpened: true
task:
  monitor: accuracy
  frozen_norm: true
  far: 0.07
optim:
  lr: 1.2e-4
  head_rate: 5.0
  weight_decay: 0.02
  decay: 0.8
data:
  root: data
  synthetic: 0.71
  script: chinese  # which it learns to leave to its fallback
  script_share: 0.05
  corpus: ["${data.root}/text/zh_prose.txt", "${data.root}/text/zh_terms.txt"]
  batch_size: 128
  train:
    - {path: "${data.root}/photos/icdar2015/train", weight: 24}
    - {path: "${data.root}/photos/total_text/train", weight: 33}
    - {path: "${data.root}/photos/born_digital/train", weight: 8}
    - {path: "${data.root}/words/iiit5k/train", weight: 10}
    - {path: "${data.root}/pairs/textzoom/train", weight: 12}
    - {path: "${data.root}/pages/sroie/train", weight: 22}
    - {path: "${data.root}/pages/tapus/train", weight: 5}
    # Made by `textkit data crop PHOTOS --detector dca_east_small`, from the train splits.
    - {path: "${data.root}/detected/icdar2015", weight: 11}
    - {path: "${data.root}/detected/total_text", weight: 11}
  val:
    - ${data.root}/words/svt/val
    - ${data.root}/photos/icdar2015/val
    - ${data.root}/photos/total_text/val
    - ${data.root}/pages/sroie/val
    - ${data.root}/pages/screens_latin/val
