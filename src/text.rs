//! Helpers for the messages that people and agents read.

/// A hint for a misspelt `word`: the nearest of `known`, if any is near.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let word = shorten(word, 64).to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(&word, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= word.len().div_ceil(3))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| format!("did you mean `{name}`?"))
}

/// A hint for an unknown `word`: the nearest of `known`, or else all of them.
pub fn suggest_or_list(word: &str, known: &[impl AsRef<str>]) -> String {
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    did_you_mean(word, known.iter().copied())
        .unwrap_or_else(|| format!("use one of: {}", known.join(", ")))
}

/// `text` on one line of up to `limit` characters, safe for a log, a label or a terminal.
pub fn shorten(text: &str, limit: usize) -> String {
    let mut chars = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut short: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        short.pop();
        short.push('…');
    }
    short
}

/// Quotes `text` as one argument of a shell command for the user to paste.
pub fn shell_quote(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

/// The name that `names` gives to `value`.
pub fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: &T) -> &'static str {
    names.iter().find(|(_, known)| known == value).map_or("", |(name, _)| name)
}

/// Bytes as `02 f0 80`.
pub fn spaced_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| hex::encode([byte])).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_gets_the_word_and_a_far_one_the_list() {
        assert_eq!(suggest_or_list("Lable", &["label", "run"]), "did you mean `label`?");
        assert_eq!(suggest_or_list("colour", &["label", "run"]), "use one of: label, run");
    }

    #[test]
    fn shortened_text_is_one_bounded_line() {
        assert_eq!(shorten(" a\x1b[2J\nb ", 20), "a [2J b");
        assert_eq!(shorten("Grüße dich", 5), "Grüß…");
    }
}
