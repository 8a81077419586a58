name: muon
lr: 2.0e-3
weight_decay: 0.05
warmup: 0.02  # the share of the run over which the rate rises
decay: 0.6  # the share at its end over which the rate falls to zero
backbone_rate: 1.0
head_rate: 1.0
clip: 5.0
