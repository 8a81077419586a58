# @package _global_
defaults:
  - /experiment/pmdc_small@_global_

data:
  root: data
  train:
    - {path: "${data.root}/pairs/textzoom/train", weight: 85}
    - {path: "${data.root}/words/iiit5k/train", weight: 15}
  val:
    - ${data.root}/pairs/textzoom/val
    - ${data.root}/words/svt/val
