# @package _global_
defaults:
  - /experiment/vsnet_small@_global_

model:
  grow_charset: false
  decoding:
    languages: [en, fr, de, es, it, pt, nl]
task:
  monitor: accuracy
data:
  root: data
  train:
    - {path: "${data.root}/photos/icdar2015/train", weight: 22}
    - {path: "${data.root}/photos/total_text/train", weight: 33}
    - {path: "${data.root}/photos/born_digital/train", weight: 8}
    - {path: "${data.root}/words/iiit5k/train", weight: 10}
    - {path: "${data.root}/pairs/textzoom/train", weight: 12}
    # Made by `textkit data crop PHOTOS --detector dca_east_small`, from the train splits.
    - {path: "${data.root}/detected/icdar2015", weight: 7}
    - {path: "${data.root}/detected/total_text", weight: 8}
  val:
    - ${data.root}/words/svt/val
    - ${data.root}/photos/icdar2015/val
    - ${data.root}/photos/total_text/val
