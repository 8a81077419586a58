# @package _global_
defaults:
  - override /model: detection
  - override /optim: adam

name: dca_east_base
model:
  architecture: dca_east_base
  arguments:
    pretrained: true  # VGG16's ImageNet weights, which timm downloads
  loss:
    inside_weight: 4.0
    end_weight: 1.0
    dice_weight: 0.0
    gap_weight: 0.0
  decoding:
    shrink: 0.2
task:
  tile: 512
  rounding: false
data:
  root: data
  train: ${data.root}/icdar2015/train
  batch_size: 8
  workers: 4
optim:
  backbone_rate: 0.1
trainer:
  max_steps: 60000
  minutes: null
  validations: 30
