pub fn to_euros(cents: u32) -> u32 {
    (cents + 50) / 100
}
