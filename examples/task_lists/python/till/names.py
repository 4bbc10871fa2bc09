def label(name):
    s = name.strip()
    return s.upper()
