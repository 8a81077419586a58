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
    - {path: "${data.root}/photos/icdar2015/train", weight: 27}
    - {path: "${data.root}/photos/total_text/train", weight: 39}
    - {path: "${data.root}/photos/born_digital/train", weight: 10}
    - {path: "${data.root}/words/iiit5k/train", weight: 12}
    - {path: "${data.root}/pairs/textzoom/train", weight: 12}
  val:
    - ${data.root}/words/svt/val
    - ${data.root}/photos/icdar2015/val
    - ${data.root}/photos/total_text/val
