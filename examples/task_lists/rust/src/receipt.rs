pub fn footer() -> String {
    format!("{:>6}", "TOTAL")
}
