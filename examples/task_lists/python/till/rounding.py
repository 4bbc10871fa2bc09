def to_euros(cents):
    return (cents + 50) // 100
