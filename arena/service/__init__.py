"""What the arena does, whoever asks: the API, the pages, the commands and the workers all call these."""
