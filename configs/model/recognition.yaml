family: recognition
