//! Who changed the config, and what it was before. Pure.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

const MAX_CHANGES: usize = 100;
const MAX_BYTES: usize = 2 << 20;
const MAX_DIFF_CHARS: usize = 4000;

/// Where a change came from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    File,
    Hud,
    Cli,
    Agent,
    Voice,
}

/// One change of the config.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub id: u64,
    /// Unix milliseconds.
    pub at: u64,
    pub origin: Origin,
    /// The name that the agent gave itself.
    pub agent: Option<String>,
    pub summary: String,
    /// The lines that went (-) and came (+).
    pub diff: String,
    /// The change that this one took back.
    pub undoes: Option<u64>,
    pub undone: bool,
    /// It touched more than the keymap.
    pub has_settings: bool,
    /// The token of the approval that it waited for.
    pub approval: Option<String>,
}

/// The oldest first, each with the whole text that it replaced.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    changes: VecDeque<(Change, String)>,
}

pub fn diff(before: &str, after: &str) -> String {
    let lines = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(before, after);
    let changed = lines.iter_all_changes().filter(|it| it.tag() != similar::ChangeTag::Equal);
    changed.map(|it| format!("{} {}\n", it.tag(), it.value().trim_end())).collect()
}

impl History {
    pub fn record(&mut self, change: Change, before: String, after: &str) -> Change {
        let id = self.changes.back().map_or(1, |last| last.0.id + 1);
        let whole = diff(&before, after);
        let mut diff: String = whole.chars().take(MAX_DIFF_CHARS).collect();
        diff.extend((diff.len() < whole.len()).then_some('…'));
        let change = Change { id, diff, ..change };
        self.changes
            .iter_mut()
            .filter(|it| Some(it.0.id) == change.undoes)
            .for_each(|it| it.0.undone = true);
        self.changes.push_back((change.clone(), before));
        while self.changes.len() > MAX_CHANGES
            || self.changes.iter().map(|it| it.1.len()).sum::<usize>() > MAX_BYTES
        {
            self.changes.pop_front();
        }
        change
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().rev().map(|it| &it.0)
    }

    /// The change with this id, or else the newest that stands, and the text from before it.
    pub fn to_undo(&self, id: Option<u64>) -> Option<(Change, String)> {
        let is_it = |change: &Change| {
            id.map_or(!change.undone && change.undoes.is_none(), |id| id == change.id)
        };
        self.changes.iter().rfind(|it| is_it(&it.0)).cloned()
    }
}
