# @package _global_
defaults:
  - /experiment/vsnet_base@_global_

name: vsnet_visual_only
model:
  arguments:
    semantic: false
