//! Finds a passage in a text that is spread over several elements. Pure.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::platform::{ElementHandle, TextRun};

/// A passage with more changes than this is replaced in one piece.
const MAX_EDITS: usize = 100;

/// A part of a passage, in its element's own offsets.
#[derive(Debug, PartialEq)]
pub struct TextSpan {
    pub element: ElementHandle,
    pub range: Range<usize>,
    pub is_editable: bool,
    is_utf16: bool,
}

impl TextSpan {
    /// In the element's own offsets.
    pub fn length_of(&self, text: &str) -> usize {
        if self.is_utf16 { text.encode_utf16().count() } else { text.chars().count() }
    }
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
            is_utf16: run.is_utf16,
        })
    };
    runs.iter().filter_map(span).collect()
}

/// The empty span at that byte of `joined(runs)`.
pub fn position(runs: &[TextRun], byte: usize) -> Option<TextSpan> {
    let mut end = 0;
    runs.iter().find_map(|run| {
        let length = normalize(&run.text).len();
        end += length;
        let inside = byte.checked_sub(end - length)?;
        let element = run.element.clone().filter(|_| inside <= length)?;
        let before = spans(std::slice::from_ref(run), 0..inside).pop();
        let offset = before.map_or(run.offset, |it| it.range.end);
        Some(TextSpan {
            element,
            range: offset..offset,
            is_editable: run.is_editable,
            is_utf16: run.is_utf16,
        })
    })
}

/// Bytes of a text, and what takes their place.
#[derive(Debug, PartialEq)]
pub struct TextEdit {
    pub range: Range<usize>,
    pub text: String,
}

impl TextEdit {
    /// The least of those parts of `old` and `new` that differs.
    fn between(old: &str, range: Range<usize>, new: &str) -> TextEdit {
        let common = |pairs: &mut dyn Iterator<Item = (char, char)>| {
            pairs.take_while(|it| it.0 == it.1).map(|it| it.0.len_utf8()).sum::<usize>()
        };
        let old = &old[range.clone()];
        let start = common(&mut old.chars().zip(new.chars()));
        let end = common(&mut old[start..].chars().rev().zip(new[start..].chars().rev()));
        TextEdit {
            range: range.start + start..range.end - end,
            text: new[start..new.len() - end].to_owned(),
        }
    }

    pub fn applied_to(&self, text: &str) -> String {
        [&text[..self.range.start], &normalize(&self.text), &text[self.range.end..]].concat()
    }
}

/// Words, and each character between them.
fn tokens(text: &str) -> Vec<&str> {
    let pieces = text.split_inclusive(|c: char| !c.is_alphanumeric()).flat_map(|piece| {
        let (word, rest) =
            piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
        [word, rest]
    });
    pieces.filter(|it| !it.is_empty()).collect()
}

/// The edits that turn `old` into `new`, word by word, so that the links, footnotes and formatting
/// between them stay. The last comes first, which keeps the others' offsets valid.
pub fn edits(old: &str, new: &str) -> Vec<TextEdit> {
    let [old_tokens, new_tokens] = [old, new].map(tokens);
    let byte = |index: usize| old_tokens[..index].iter().map(|it| it.len()).sum::<usize>();
    let changes = capture_diff_slices(Algorithm::Myers, &old_tokens, &new_tokens);
    let (mut all, mut at) = (Vec::new(), 0);
    for change in changes {
        let start = at;
        at += change.old_range().len();
        if change.tag() != DiffTag::Equal {
            let text = new_tokens[change.new_range()].concat();
            all.push(TextEdit::between(old, byte(start)..byte(at), &text));
        }
    }
    all.reverse();
    // An app that has to be typed into refuses a newline, and must do so before anything changes.
    if all.len() > MAX_EDITS || all.iter().skip(1).any(|it| it.text.contains(char::is_control)) {
        return vec![TextEdit::between(old, 0..old.len(), new)];
    }
    all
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

    #[test]
    fn what_lies_between_two_changes_is_left_alone() {
        let edit = |range, text: &str| TextEdit { range, text: text.to_owned() };
        assert_eq!(
            edits("Teh claim1 is wrnog", "The claims1 is wrong"),
            [edit(16..18, "on"), edit(9..9, "s"), edit(1..3, "he")]
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn the_edits_give_the_new_text(old in "[abä .\n]{0,12}", new in "[abä .\n]{0,12}") {
            let edited = edits(&old, &new).iter().fold(old.clone(), |text, it| it.applied_to(&text));
            prop_assert_eq!(edited, new);
        }
    }
}
