# @package _global_
defaults:
  - /experiment/vsnet_base@_global_

name: vsnet_no_mask
model:
  arguments:
    masking: 0.0
