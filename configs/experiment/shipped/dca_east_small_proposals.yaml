# @package _global_
defaults:
  - /experiment/shipped/dca_east_small@_global_

name: dca_east_small_proposals
model:
  init: dca_east_small
  arguments:
    pretrained: false
task:
  learns: proposals
  monitor: proposals
  tile: 448
optim:
  lr: 1.5e-3
  head_rate: 3.0
  warmup: 0.04
  decay: 0.7
data:
  synthetic: 0.16
  batch_size: 12
