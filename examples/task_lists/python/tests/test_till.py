from till import columns, discount, names, receipt, rounding, tax


def test_tax():
    assert tax.with_tax(1000) == 1200


def test_names():
    assert names.label(" tea ") == "TEA"


def test_rounding():
    assert rounding.to_euros(150) == 2


def test_discount():
    assert discount.discounted(500, True) == 400


def test_columns():
    assert columns.cell(42) == "    42"


def test_receipt():
    assert receipt.footer() == " TOTAL"
