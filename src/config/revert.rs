//! Reverts one change in a config that has been edited again since. Pure.

use serde_json::{Map, Value};
use similar::{DiffTag, TextDiff};

use super::comments::match_indices;

/// Reverts the change from `before` to `after` in `current`. Returns `Some(None)` if the value
/// should be absent, and `None` if a later change conflicts.
pub fn revert_value(
    before: Option<&Value>,
    after: Option<&Value>,
    current: Option<&Value>,
) -> Option<Option<Value>> {
    if before == after {
        return Some(current.cloned());
    } else if current == after {
        return Some(before.cloned());
    }
    match (before, after?, current?) {
        (None | Some(Value::Object(_)), Value::Object(later), Value::Object(now)) => {
            let earlier = before.and_then(Value::as_object);
            let mut reverted = now.clone();
            for name in earlier.into_iter().flat_map(Map::keys).chain(later.keys()) {
                match revert_value(
                    earlier.and_then(|it| it.get(name)),
                    later.get(name),
                    now.get(name),
                )? {
                    Some(value) => reverted.insert(name.clone(), value),
                    None => reverted.shift_remove(name),
                };
            }
            Some(Some(reverted.into()))
        }
        (Some(Value::Array(earlier)), Value::Array(later), Value::Array(now))
            if now.iter().all(Value::is_object) =>
        {
            Some(Some(revert_list(earlier, later, now)?.into()))
        }
        _ => None,
    }
}

/// Reverts within the layers or apps. A move is reverted only if the list is otherwise unchanged.
fn revert_list(before: &[Value], after: &[Value], current: &[Value]) -> Option<Vec<Value>> {
    let [old, new, now] =
        [before, after, current].map(|all| Vec::from_iter(all.iter().map(Value::to_string)));
    let in_before = match_indices(&old, &new);
    let in_after = match_indices(&new, &now);
    let is_followed = |index: usize| {
        in_after.contains(&Some(index)) || in_before[index].is_some_and(|it| old[it] == new[index])
    };
    (in_before.iter().flatten().is_sorted() && (0..after.len()).all(is_followed)).then_some(())?;
    let mut reverted = Vec::new();
    for (item, origin) in current.iter().zip(&in_after) {
        let earlier = origin.and_then(|index| Some(&before[in_before[index]?]));
        reverted.extend(revert_value(earlier, origin.map(|index| &after[index]), Some(item))?);
    }
    for deleted in (0..before.len()).filter(|&index| !in_before.contains(&Some(index))) {
        reverted.insert(deleted.min(reverted.len()), before[deleted].clone());
    }
    Some(reverted)
}

/// Reverts line by line, which also restores comments. May be wrong where changes are adjacent.
pub fn revert_text(before: &str, after: &str, current: &str) -> String {
    let [old, mut lines] = [before, current].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let since = TextDiff::from_lines(after, current);
    // Maps a line number in `after` to its position in `current`.
    let moved = |line: usize| {
        let step = since.ops().iter().find(|step| step.old_range().contains(&line));
        step.map_or(usize::MAX, |step| step.new_range().start + line - step.old_range().start)
    };
    let change = TextDiff::from_lines(before, after);
    for step in change.ops().iter().rev().filter(|step| step.tag() != DiffTag::Equal) {
        let start = moved(step.new_range().start).min(lines.len());
        let end = (start + step.new_range().len()).min(lines.len());
        lines.splice(start..end, old[step.old_range()].iter().copied());
    }
    lines.concat()
}
