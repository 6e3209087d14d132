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

/// Writes control, invisible and reordering characters as escapes, so that none disguises a command.
pub fn reveal_hidden(text: &str) -> String {
    let is_hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}')
            || matches!(c, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e0fff}')
    };
    text.chars()
        .map(|c| if is_hidden(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

/// Quotes `text` as one argument of a shell command for the user to paste.
pub fn shell_quote(text: &str) -> String {
    shlex::try_quote(text).unwrap_or_default().into_owned()
}

/// The name that `names` gives to `value`.
pub fn name_of<T: PartialEq>(names: &[(&'static str, T)], value: &T) -> &'static str {
    names.iter().find(|(_, known)| known == value).map_or("", |(name, _)| name)
}

/// How a value is written on the command line.
pub fn name_of_value(value: impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
}

/// Bytes as `02 f0 80`.
pub fn spaced_hex(bytes: &[u8]) -> String {
    let digit = |it: u8| char::from_digit(it.into(), 16).unwrap_or_default();
    bytes.iter().flat_map(|it| [' ', digit(it >> 4), digit(it & 15)]).skip(1).collect()
}

/// A menu label without letter case, mnemonics such as `_F`, `&F` and `(F)`, an ellipsis, and a
/// shortcut after a tab.
pub fn plain_label(label: &str) -> String {
    let label = label.split('\t').next().unwrap_or_default().replace(['_', '&', '~'], "");
    let label = label.trim_end_matches(['.', '…', ' ']);
    let mnemonic = label.strip_suffix(')').and_then(|it| it.rsplit_once('('));
    let label = mnemonic.filter(|it| it.1.len() == 1).map_or(label, |it| it.0);
    Vec::from_iter(label.trim_end_matches(['.', '…', ' ']).split_whitespace())
        .join(" ")
        .to_lowercase()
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
