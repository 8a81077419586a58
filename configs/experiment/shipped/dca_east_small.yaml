# @package _global_
defaults:
  - /experiment/dca_east_small@_global_

model:
  arguments:
    pretrained: true  # ImageNet weights, which timm downloads
task:
  tile: 256
  learns: outlines
optim:
  lr: 2.0e-4
  head_rate: 9.0
  backbone_rate: 0.6
  decay: 0.85
data:
  root: data
  cache_mb: 8000
  synthetic: 0.25
  script: chinese
  script_share: 0.25
  corpus: ["${data.root}/text/zh_prose.txt", "${data.root}/text/zh_terms.txt"]
  batch_size: 24
  train:
    - {path: "${data.root}/photos/icdar2015/train", weight: 60}
    - {path: "${data.root}/photos/total_text/train", weight: 34}
    - {path: "${data.root}/photos/born_digital/train", weight: 6}
    - {path: "${data.root}/pages/sroie/train", weight: 20}
    - {path: "${data.root}/pages/tapus/train", weight: 3}
  val:
    - ${data.root}/photos/icdar2015/val
    - ${data.root}/photos/total_text/val
