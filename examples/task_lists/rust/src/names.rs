pub fn label(name: &str) -> String {
    let s = name.trim();
    s.to_uppercase()
}
