"""What the contest does, whoever asks: permissions, and what each viewer may see."""
