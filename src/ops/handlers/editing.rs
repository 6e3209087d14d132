//! The steps that all config edits share: revision check, permission check, approval and history.

use std::collections::HashSet;

use super::approvals::{ApprovalRequest, Approvals};
use super::*;
use crate::actions::unsupported;
use crate::auth::Role;
use crate::config::{Config, ConfigFile, Unsaved, diff};
use crate::keymap::Action;

/// Replaces lines that may hold a secret.
pub const WITHHELD: &str = "(shown only to the person)";

pub struct Edit<F> {
    /// Completes the sentence "the agent asks to …".
    pub summary: String,
    pub undoes: Option<u64>,
    /// The edit may restore text that the person removed, which the caller must not see.
    pub is_private: bool,
    /// Builds the new config. Called again after an approval, since the config may have changed.
    pub propose: F,
}

pub const WHEN_LOCKED: &str = "let a binding work on a locked screen";

bundle! {
    /// Edits the config on behalf of one call.
    Editor { config: Arc<ConfigFile>, approvals: Approvals, call: Call }
}

pub fn only_the_person_can(what: &str) -> OpError {
    Code::PermissionDenied.because(format!("only the person can {what}; ask the person"))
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
        Role::Person if call.caller.is_hud() => (Origin::Hud, None),
        Role::Person => (Origin::Key, None),
    }
}

fn check(
    call: &Call,
    options: &EditOptions,
    old: &Config,
    new: impl FnOnce() -> Result<Config, String>,
) -> OpResult<Config> {
    if options.revision.as_ref().is_some_and(|given| *given != old.revision()) {
        let error = OpError::invalid(
            "revision",
            "the config has changed since; read it again with `get_keymap`",
        );
        return Err(error.with_reason(Reason::Stale).with("revision", old.revision()));
    }
    let new = new().map_err(|why| {
        let stop = if why.ends_with('?') { "" } else { "." };
        Code::ValidationInvalidValue.because(format!("{why}{stop} Nothing has changed"))
    })?;
    let actions =
        |config: &Config| Vec::from_iter(config.keymap.bindings().map(|it| it.action.clone()));
    let before = HashSet::<Action>::from_iter(actions(old));
    let mut added = actions(&new);
    added.retain(|action| !before.contains(action));
    if let Some(reason) = added.iter().find_map(unsupported) {
        return Err(Code::ValidationInvalidValue.because(reason));
    }
    if call.is_person() {
        return Ok(new);
    }
    // The bindings that only the person may add, each with its control.
    let reserved = |config: &Config| {
        let bindings = config.keymap.by_control().flat_map(|(control, binding)| {
            let rules =
                [binding.action.reserved_for_person(), binding.when_locked.then_some(WHEN_LOCKED)];
            rules
                .into_iter()
                .flatten()
                .map(move |rule| (rule, control.to_owned(), binding.action.clone()))
        });
        Vec::from_iter(bindings)
    };
    let allowed = reserved(old);
    match reserved(&new).into_iter().find(|binding| !allowed.contains(binding)) {
        _ if new.sections().1 != old.sections().1 => {
            Err(only_the_person_can("change more than the keymap"))
        }
        Some((rule, ..)) => Err(only_the_person_can(rule)),
        None => Ok(new),
    }
}

/// Why an edit was not written.
enum NotSaved {
    Refused(OpError),
    DryRun(EditResult),
    ForApproval(Vec<String>),
}

impl From<Unsaved> for NotSaved {
    fn from(unsaved: Unsaved) -> NotSaved {
        NotSaved::Refused(unsaved.into())
    }
}

impl<F: Fn(&Config) -> Result<Config, String> + Clone + Send + 'static> Edit<F> {
    pub fn new(summary: String, propose: F) -> Edit<F> {
        Edit { summary, undoes: None, is_private: false, propose }
    }

    /// `approved` is the content that the person was shown and approved.
    fn attempt(
        &self,
        editor: &Editor,
        options: &EditOptions,
        approved: Option<&[String]>,
    ) -> Result<EditResult, NotSaved> {
        let call = &editor.call;
        let (config, change) = editor.config.edit(|old| {
            let new =
                check(call, options, old, || (self.propose)(old)).map_err(NotSaved::Refused)?;
            if options.dry_run || call.options.dry_run {
                return Err(NotSaved::DryRun(EditResult {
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
            } else if editor.approvals.are_required() {
                let changes = old.keymap.changes_to(&new.keymap);
                let content: Vec<String> = changes.iter().flat_map(|it| it.lines()).collect();
                let is_needed = changes.iter().any(|it| it.needs_approval);
                if approved.map_or(is_needed, |approved| approved != content) {
                    return Err(NotSaved::ForApproval(content));
                }
            }
            let (origin, agent) = origin(call);
            Ok((
                new,
                Change { undoes: self.undoes, ..Change::new(origin, agent, self.summary.clone()) },
            ))
        })?;

        let (change, diff) = change.map(|it| (it.id, it.diff)).unzip();
        Ok(EditResult {
            changed: change.is_some(),
            revision: config.revision(),
            change,
            diff: diff
                .map(|it| if self.is_private { WITHHELD.to_owned() } else { it })
                .unwrap_or_default(),
            note: None,
        })
    }

    pub async fn make(self, editor: Editor, options: EditOptions) -> OpResult<EditResult> {
        let (outcome, edit, editor, options) =
            in_background(move || (self.attempt(&editor, &options, None), self, editor, options))
                .await;
        let content = match outcome {
            Ok(edited) | Err(NotSaved::DryRun(edited)) => return Ok(edited),
            Err(NotSaved::Refused(error)) => return Err(error),
            Err(NotSaved::ForApproval(content)) => content,
        };
        let asked = ApprovalRequest {
            summary: edit.summary.clone(),
            content: content.clone(),
            is_private: edit.is_private,
        };
        let approvals = editor.approvals.clone();
        let apply = in_background(move || match edit.attempt(&editor, &options, Some(&content)) {
            Ok(edited) | Err(NotSaved::DryRun(edited)) => Ok(edited),
            Err(NotSaved::Refused(error)) => Err(error),
            Err(NotSaved::ForApproval(_)) => Err(Code::ValidationInvalidValue.because(
                "the config has changed since, so this is no longer the edit that was approved",
            )),
        });
        Err(approvals.ask(asked, apply))
    }
}
