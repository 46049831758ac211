"""How `champion` values an action. This package needs numpy, so `sdk.bots.judge` imports it at first use.

A seat's view becomes a row of numbers (`situation`), each action changes that row (`afterstates`), and a
neural network (`network`) values what `features` makes of the result. Training runs the same code.
"""
