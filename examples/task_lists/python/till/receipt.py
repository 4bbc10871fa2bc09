def footer():
    return "TOTAL".rjust(6)
