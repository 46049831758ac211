"""What the arena does, whoever asks: the API, the pages, the commands and the workers all call these.

A class whose name ends in View is what one viewer may know of a stored record.
"""
