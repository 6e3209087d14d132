//! Finds a passage in a text that is spread over several elements. Pure.

use std::ops::Range;

use crate::platform::{ElementHandle, TextRun};

/// A part of a passage, in its element's own offsets.
#[derive(Debug, PartialEq)]
pub struct TextSpan {
    pub element: ElementHandle,
    pub range: Range<usize>,
    pub is_editable: bool,
}

/// Drops the placeholders that toolkits add. Web editors store some spaces as no-break spaces.
fn comparable(c: char) -> Option<char> {
    match c {
        '\u{feff}' | '\u{fffc}' => None,
        '\u{a0}' => Some(' '),
        c => Some(c),
    }
}

pub fn normalize(text: &str) -> String {
    text.chars().filter_map(comparable).collect()
}

pub fn joined(runs: &[TextRun]) -> String {
    runs.iter().map(|run| normalize(&run.text)).collect()
}

/// The byte offset of each occurrence, overlapping ones too.
pub fn occurrences<'a>(text: &'a str, passage: &'a str) -> impl Iterator<Item = usize> + 'a {
    let after = |at: usize| at + text[at..].chars().next().map_or(1, char::len_utf8);
    std::iter::successors(text.find(passage), move |&at| {
        Some(after(at) + text.get(after(at)..)?.find(passage)?)
    })
}

/// The parts of the elements that hold these bytes of `joined(runs)`.
pub fn spans(runs: &[TextRun], bytes: Range<usize>) -> Vec<TextSpan> {
    let mut at = 0;
    let span = |run: &TextRun| {
        let mut offset = run.offset;
        let mut range: Option<Range<usize>> = None;
        for c in run.text.chars() {
            let end = offset + if run.is_utf16 { c.len_utf16() } else { 1 };
            match comparable(c) {
                Some(_) if bytes.contains(&at) => range.get_or_insert(offset..end).end = end,
                // Padding belongs to the character before it.
                None if c == '\u{feff}'
                    && let Some(range) = range.as_mut().filter(|it| it.end == offset) =>
                {
                    range.end = end
                }
                _ => {}
            }
            at += comparable(c).map_or(0, char::len_utf8);
            offset = end;
        }
        Some(TextSpan {
            element: run.element.clone()?,
            range: range?,
            is_editable: run.is_editable,
        })
    };
    runs.iter().filter_map(span).collect()
}

/// The least of `old` to replace, in bytes, and with what, so that the rest keeps its formatting.
/// The range has a character other than a line break wherever `old` does.
pub fn changed_part(old: &str, new: &str) -> (Range<usize>, String) {
    let common = |pairs: &mut dyn Iterator<Item = (char, char)>| {
        pairs.take_while(|it| it.0 == it.1).map(|it| it.0.len_utf8()).sum::<usize>()
    };
    let mut start = common(&mut old.chars().zip(new.chars()));
    let mut kept_end = common(&mut old[start..].chars().rev().zip(new[start..].chars().rev()));
    while old[start..old.len() - kept_end].trim_matches('\n').is_empty() && start + kept_end > 0 {
        match old[..start].chars().next_back() {
            Some(before) => start -= before.len_utf8(),
            None => {
                kept_end -= old[old.len() - kept_end..].chars().next().map_or(0, char::len_utf8)
            }
        }
    }
    (start..old.len() - kept_end, new[start..new.len() - kept_end].to_owned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn offsets_are_those_of_each_element() {
        let run = |name: &str, text: &str, is_utf16| TextRun {
            element: Some(name.into()),
            offset: 1,
            text: text.to_owned(),
            is_utf16,
            is_editable: true,
        };
        let runs = [run("writer", "😀 ab", true), run("firefox", "c😀\u{feff}\u{a0}d", false)];
        let text = joined(&runs);
        let start = occurrences(&text, "bc😀").next().unwrap();
        let found = spans(&runs, start..start + "bc😀".len());
        assert_eq!(Vec::from_iter(found.into_iter().map(|it| it.range)), [5..6, 1..4]);
        assert_eq!(occurrences("ääa äää", "ää").count(), 3);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn replacing_the_changed_part_gives_the_new_text(old in "[aä\n]{0,4}b[aä\n]{0,4}", new in "[abä\n]{0,8}") {
            let (range, part) = changed_part(&old, &new);
            prop_assert!(!old[range.clone()].trim_matches('\n').is_empty());
            let mut edited = old.clone();
            edited.replace_range(range, &part);
            prop_assert_eq!(edited, new);
        }
    }
}
