# @package _global_
defaults:
  - /experiment/vsnet_base@_global_

name: vsnet_semantic_only
model:
  arguments:
    visual: false
