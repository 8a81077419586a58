"""Read word crops: VSNet, and CRNN as its baseline."""
