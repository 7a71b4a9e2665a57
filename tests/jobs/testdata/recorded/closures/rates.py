RATES = {"nok": 0.1, "eur": 1}


def in_euros(amount, currency):
    return round(amount * RATES[currency], 2)
