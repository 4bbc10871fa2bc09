def with_tax(cents):
    return cents + cents * 20 // 100
