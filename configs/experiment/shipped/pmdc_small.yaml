# @package _global_
defaults:
  - /experiment/pmdc_small@_global_

data:
  root: data
  train:
    - {path: "${data.root}/pairs/textzoom/train", weight: 70}
    - {path: "${data.root}/words/iiit5k/train", weight: 12}
    - {path: "${data.root}/photos/total_text/train", weight: 18}
  val:
    - ${data.root}/pairs/textzoom/val
    - ${data.root}/words/svt/val
