pub fn with_tax(cents: u32) -> u32 {
    cents + cents * 20 / 100
}
