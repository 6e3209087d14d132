//! Preserves the user's comments when the config is edited. Pure.

use std::collections::HashMap;

use similar::{Algorithm, DiffTag, TextDiff, capture_diff_slices};
use toml_edit::{Array, DocumentMut, Item, RawString};
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

/// Returns each comment with its line, and the lines where one can be inserted. Lines count from 0.
fn scan(text: &str) -> (Vec<(usize, &str)>, Vec<usize>) {
    let mut comments = Vec::new();
    let mut starts = vec![0];
    let mut line = 0;
    for token in Source::new(text).lex() {
        let own = &text[token.span().start()..token.span().end()];
        line += own.matches('\n').count();
        match token.kind() {
            TokenKind::Comment => comments.push((line, own.trim_end())),
            TokenKind::Newline => starts.push(line),
            _ => {}
        }
    }
    (comments, starts)
}

/// The comments deleted along with `item`. Excludes those above its header, which may be general.
pub fn contained_in(mut item: Item) -> Vec<String> {
    match &mut item {
        Item::Table(table) => table.decor_mut().set_prefix(""),
        Item::ArrayOfTables(all) => all.iter_mut().for_each(|it| it.decor_mut().set_prefix("")),
        Item::Value(_) | Item::None => {}
    }
    let mut alone = DocumentMut::new();
    alone.insert("item", item);
    scan(&alone.to_string()).0.into_iter().map(|(_, comment)| comment.to_owned()).collect()
}

/// Reinserts into `new` each comment lost from `old`, near its old line, except those in `removed`.
pub fn restore(old: &str, new: &str, removed: &[String]) -> String {
    let (kept, starts) = scan(new);
    let mut spare = HashMap::<&str, usize>::new();
    for comment in kept.iter().map(|it| it.1).chain(removed.iter().map(String::as_str)) {
        *spare.entry(comment).or_default() += 1;
    }
    let diff = TextDiff::from_lines(old, new);
    let step_at = |line: usize| diff.ops().iter().find(|step| step.old_range().contains(&line));
    let mut comments = scan(old).0;
    // Of two identical comments, the one on a changed line is the one that was lost.
    comments.sort_by_key(|it| step_at(it.0).is_some_and(|step| step.tag() != DiffTag::Equal));
    comments.retain(|it| {
        spare.get_mut(it.1).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
    });
    comments.sort();
    let mut lines: Vec<String> = new.split_inclusive('\n').map(str::to_owned).collect();
    for (line, comment) in comments.into_iter().rev() {
        let near = step_at(line).map_or(lines.len(), |step| step.new_range().start);
        let start = starts.iter().rfind(|&&start| start <= near).copied().unwrap_or(0);
        lines.insert(start.min(lines.len()), format!("{comment}\n"));
    }
    lines.concat()
}

fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// For each item of `new`, the index of the item in `old` that it equals or replaces.
pub fn match_indices(old: &[String], new: &[String]) -> Vec<Option<usize>> {
    let mut origins: Vec<Option<usize>> = vec![None; new.len()];
    let steps = capture_diff_slices(Algorithm::Myers, old, new);
    let pairs = |tag| {
        steps
            .iter()
            .filter(move |it| it.tag() == tag)
            .flat_map(|it| it.old_range().zip(it.new_range()))
    };
    let moved = (0..old.len()).flat_map(|was| (0..new.len()).map(move |now| (was, now)));
    let moved = moved.filter(|&(was, now)| old[was] == new[now]);
    let mut is_taken = vec![false; old.len()];
    for (was, now) in pairs(DiffTag::Equal).chain(moved).chain(pairs(DiffTag::Replace)) {
        if origins[now].is_none() && !std::mem::replace(&mut is_taken[was], true) {
            origins[now] = Some(was);
        }
    }
    origins
}

/// Copies `old`'s layout to `new`, if `old` has one item per line. Each item keeps the comments
/// above and beside its origin. `toml_edit` stores a trailing comment in the next item's prefix.
pub fn copy_layout(old: &Array, new: &mut Array, origins: &[Option<usize>]) {
    let last_suffix = old.iter().last().map_or("", |last| text(last.decor().suffix()));
    let end = [last_suffix, text(Some(old.trailing()))].concat();
    let gaps = old.iter().map(|item| text(item.decor().prefix())).chain([end.as_str()]);
    // Split each gap into the end of the previous line and the text above the next item.
    let gaps: Option<Vec<(&str, &str)>> = gaps.map(|gap| gap.split_once('\n')).collect();
    let Some(gaps) = gaps.filter(|_| !old.is_empty()) else { return new.fmt() };
    let indent = gaps[0].1.rsplit('\n').next().unwrap_or_default();
    let mut beside = gaps[0].0;
    for (item, origin) in new.iter_mut().zip(origins) {
        let above = origin.map_or(indent, |was| gaps[was].1);
        item.decor_mut().set_prefix(format!("{beside}\n{above}"));
        item.decor_mut().set_suffix("");
        beside = origin.map_or("", |was| gaps[was + 1].0);
    }
    new.set_trailing(format!("{beside}\n{}", gaps[old.len()].1));
    new.set_trailing_comma(true);
}
