# @package _global_
defaults:
  - /experiment/vsnet_base@_global_

name: vsnet_mean_fusion
model:
  arguments:
    fusion: mean
