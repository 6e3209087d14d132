//! What every edit of the config goes through: its revision, who may make it, and the history.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::approvals::{self, Asked, Inquiry};
use crate::actions::unsupported;
use crate::auth::Role;
use crate::config::{Change, Config, Origin, Unsaved, diff};
use crate::keymap::{Action, Binding, Verb};
use crate::ops::{Call, Code, DRY_RUN_NOTE, OpError, OpResult};
use crate::rescue::in_background;

/// In place of lines that may hold a secret.
pub const WITHHELD: &str = "(shown only to the person)";

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Terms {
    /// From `get_keymap`. The edit is refused if the config has changed since.
    pub revision: Option<String>,
    /// Checks it and gives the diff, and changes nothing.
    #[serde(default)]
    pub dry_run: bool,
    #[serde(flatten)]
    _inquiry: Inquiry,
}

/// What became of an edit.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Edited {
    /// False if the config said so already, or for a dry run.
    pub changed: bool,
    revision: String,
    /// Its id in the history.
    change: Option<u64>,
    /// The lines of config.toml that went (-) and came (+).
    diff: String,
    note: Option<String>,
}

impl Edited {
    pub fn noting(self, note: Option<String>) -> Edited {
        Edited { note: self.note.or(note), ..self }
    }
}

pub struct Edit<F> {
    /// Completes "the agent asks to".
    pub summary: String,
    pub undoes: Option<u64>,
    /// It may bring back what the person took out, which the caller must not see.
    pub is_private: bool,
    /// Called again after an approval, on the config as it is then.
    pub propose: F,
}

impl From<Unsaved> for OpError {
    fn from(unsaved: Unsaved) -> OpError {
        let code = if matches!(unsaved, Unsaved::Broken(_)) {
            Code::ValidationInvalidValue
        } else {
            Code::InternalError
        };
        code.because(unsaved.to_string())
    }
}

fn origin(call: &Call) -> (Origin, Option<String>) {
    match call.caller.role {
        _ if call.caller.is_voice_agent => (Origin::Voice, None),
        Role::Agent => (Origin::Agent, Some(call.caller.name.clone())),
        Role::Person if call.caller.is_owner() => (Origin::Cli, None),
        Role::Person => (Origin::Hud, None),
    }
}

fn check(
    call: &Call,
    terms: &Terms,
    old: &Config,
    new: impl FnOnce() -> Result<Config, String>,
) -> OpResult<Config> {
    if terms.revision.as_ref().is_some_and(|given| *given != old.revision()) {
        let error = OpError::invalid(
            "revision",
            "the config has changed since; read it again with `get_keymap`",
        );
        return Err(error.with(serde_json::json!({"param_name": "revision", "reason": "stale", "revision": old.revision()})));
    }
    let new = new().map_err(|why| {
        let stop = if why.ends_with('?') { "" } else { "." };
        Code::ValidationInvalidValue.because(format!("{why}{stop} Nothing has changed"))
    })?;
    let actions =
        |config: &Config| Vec::from_iter(config.keymap.bindings().map(|it| it.action.clone()));
    let (before, mut added) = (HashSet::<Action>::from_iter(actions(old)), actions(&new));
    added.retain(|action| !before.contains(action));
    if let Some(reason) = added.iter().find_map(unsupported) {
        return Err(Code::ValidationInvalidValue.because(reason));
    }
    let spreads = |is_guarded: fn(&Binding) -> bool| {
        let places = |config: &Config| {
            let guarded = config.keymap.by_control().filter(|(_, binding)| is_guarded(binding));
            HashSet::<_>::from_iter(
                guarded.map(|(control, it)| (control.to_owned(), it.action.clone())),
            )
        };
        !places(&new).is_subset(&places(old))
    };
    let forbidden = match call.caller.role {
        Role::Agent if new.sections().1 != old.sections().1 => "change more than the keymap",
        Role::Agent if spreads(|it| it.action == Action::Verb(Verb::Voice)) => {
            "bind the microphone"
        }
        Role::Agent if spreads(|it| it.when_locked) => "let a binding work on a locked screen",
        _ => return Ok(new),
    };
    Err(Code::PermissionDenied.because(format!("only the person can {forbidden}; ask the person")))
}

/// Stops an edit short of the disk.
enum Held {
    Refused(OpError),
    Rehearsed(Edited),
    ForApproval(Vec<String>),
}

impl From<Unsaved> for Held {
    fn from(unsaved: Unsaved) -> Held {
        Held::Refused(unsaved.into())
    }
}

impl<F: Fn(&Config) -> Result<Config, String> + Clone + Send + 'static> Edit<F> {
    pub fn new(summary: String, propose: F) -> Edit<F> {
        Edit { summary, undoes: None, is_private: false, propose }
    }

    /// `approved` is what the person was shown and said yes to.
    fn attempt(
        &self,
        call: &Call,
        terms: &Terms,
        approved: Option<&[String]>,
    ) -> Result<Edited, Held> {
        let (config, change) = call.config.edit(|old| {
            let new = check(call, terms, old, || (self.propose)(old)).map_err(Held::Refused)?;
            if terms.dry_run || call.door.dry_run {
                return Err(Held::Rehearsed(Edited {
                    changed: false,
                    revision: old.revision(),
                    change: None,
                    diff: if self.is_private {
                        WITHHELD.to_owned()
                    } else {
                        diff(&old.text, &new.text)
                    },
                    note: Some(DRY_RUN_NOTE.to_owned()),
                }));
            } else if approvals::apply_to(call) {
                let changes = old.keymap.changes_to(&new.keymap);
                let content: Vec<String> = changes.iter().flat_map(|it| it.lines()).collect();
                let is_needed = changes.iter().any(|it| it.needs_approval);
                if approved.map_or(is_needed, |approved| approved != content) {
                    return Err(Held::ForApproval(content));
                }
            }
            let (origin, agent) = origin(call);
            Ok((
                new,
                Change { undoes: self.undoes, ..Change::new(origin, agent, self.summary.clone()) },
            ))
        })?;
        change.as_ref().inspect(|change| call.tell_of_change(&change.summary));
        let (change, diff) = change.map(|it| (it.id, it.diff)).unzip();
        Ok(Edited {
            changed: change.is_some(),
            revision: config.revision(),
            change,
            diff: diff
                .map(|it| if self.is_private { WITHHELD.to_owned() } else { it })
                .unwrap_or_default(),
            note: None,
        })
    }

    pub async fn make(self, call: Call, terms: Terms) -> OpResult<Edited> {
        let (outcome, edit, call, terms) =
            in_background(move || (self.attempt(&call, &terms, None), self, call, terms)).await;
        let content = match outcome {
            Ok(edited) | Err(Held::Rehearsed(edited)) => return Ok(edited),
            Err(Held::Refused(error)) => return Err(error),
            Err(Held::ForApproval(content)) => content,
        };
        let asked = Asked {
            summary: edit.summary.clone(),
            content: content.clone(),
            is_private: edit.is_private,
        };
        let asker = call.clone();
        let apply = in_background(move || match edit.attempt(&call, &terms, Some(&content)) {
            Ok(edited) | Err(Held::Rehearsed(edited)) => Ok(edited),
            Err(Held::Refused(error)) => Err(error),
            Err(Held::ForApproval(_)) => Err(Code::ValidationInvalidValue.because(
                "the config has changed since, so this is no longer the edit that was approved",
            )),
        });
        Err(approvals::ask(&asker, asked, apply))
    }
}
