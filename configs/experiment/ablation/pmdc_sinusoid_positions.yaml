# @package _global_
defaults:
  - /experiment/pmdc_base@_global_

name: pmdc_sinusoid_positions
model:
  arguments:
    position: sinusoid
