def _pad(text):
    return text.rjust(6)


def cell(cents):
    return _pad(str(cents))
