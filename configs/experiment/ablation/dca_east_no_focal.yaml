# @package _global_
defaults:
  - /experiment/dca_east_base@_global_

name: dca_east_no_focal
model:
  loss:
    gamma: 0.0
