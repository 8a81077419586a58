# @package _global_
defaults:
  - /experiment/pmdc_base@_global_

name: pmdc_plain_convolutions
model:
  arguments:
    asymmetric: false
