# @package _global_
defaults:
  - /experiment/dca_east_small@_global_

model:
  arguments:
    pretrained: true  # ImageNet weights, which timm downloads
data:
  root: data
  cache_mb: 5000
  train:
    - {path: "${data.root}/photos/icdar2015/train", weight: 60}
    - {path: "${data.root}/photos/total_text/train", weight: 34}
    - {path: "${data.root}/photos/born_digital/train", weight: 6}
  val:
    - ${data.root}/photos/icdar2015/val
    - ${data.root}/photos/total_text/val
