"""Whole texts typed without the shift key, or with caps lock on."""


def recase(text: str, draw: float, share: float) -> str:
    """For `draw` below `share`: lower case four times in five, else capitals. Offsets are kept."""
    if draw >= share:
        return text
    recased = text.lower() if draw < 0.8 * share else text.upper()
    return recased if len(recased) == len(text) else text
