# @package _global_
defaults:
  - dca_east_base

name: advanced_east
model:
  architecture: advanced_east
  loss:
    gamma: 0.0
  decoding:
    baseline: true
