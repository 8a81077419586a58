family: detection
