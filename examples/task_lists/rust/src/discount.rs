pub fn discounted(cents: u32, member: bool) -> u32 {
    cents - if member { 100 } else { 0 }
}
