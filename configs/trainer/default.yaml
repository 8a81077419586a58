max_steps: null  # a budget of steps,
minutes: 10  # or of time; the schedule fits whichever ends first
validations: 10
checkpoint_minutes: 5
threads: null
accelerator: auto  # CUDA if there is one, else the CPU
devices: 1
num_nodes: 1
precision: auto  # mixed where the hardware has it, or one of Lightning's names
