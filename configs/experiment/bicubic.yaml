# @package _global_
defaults:
  - tsrn

name: bicubic
model:
  architecture: bicubic
