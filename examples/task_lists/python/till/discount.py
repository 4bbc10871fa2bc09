def discounted(cents, member):
    return cents - 100 if member else cents
