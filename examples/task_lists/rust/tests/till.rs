use till::*;

#[test]
fn test_tax() {
    assert_eq!(tax::with_tax(1000), 1200);
}

#[test]
fn test_names() {
    assert_eq!(names::label(" tea "), "TEA");
}

#[test]
fn test_rounding() {
    assert_eq!(rounding::to_euros(150), 2);
}

#[test]
fn test_discount() {
    assert_eq!(discount::discounted(500, true), 400);
}

#[test]
fn test_columns() {
    assert_eq!(columns::cell(42), "    42");
}

#[test]
fn test_receipt() {
    assert_eq!(receipt::footer(), " TOTAL");
}
