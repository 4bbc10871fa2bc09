pub(crate) fn pad(text: &str) -> String {
    format!("{text:>6}")
}

pub fn cell(cents: u32) -> String {
    pad(&cents.to_string())
}
