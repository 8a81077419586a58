family: sr
