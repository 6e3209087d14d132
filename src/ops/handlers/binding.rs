//! The wheel binding that outranks the layers' own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::rust::double_option;

use super::approvals::{self, Asked, Inquiry};
use super::screen::{WheelView, wheel_view};
use super::{NoParams, Sourced, check_size};
use crate::actions::unsupported;
use crate::keymap::{Action, Binding, Change, Names, Node, Step, Verb, WHEEL, Wheel};
use crate::ops::{Call, Code, DRY_RUN_NOTE, OpError, OpResult};

/// The binding that was set, and what the wheel does now.
#[derive(Serialize, JsonSchema)]
pub struct WheelBinding {
    /// As it was given; null if none is set.
    binding: Value,
    /// The set binding, or else the layer's; null if the wheel only counts.
    active: Option<WheelView>,
}

pub async fn get_wheel_binding(call: Call, _: NoParams) -> OpResult<WheelBinding> {
    let core = call.engine.lock();
    Ok(WheelBinding {
        binding: core.dials.wheel_binding(),
        active: wheel_view(&core, core.machine.situation().layer(), WHEEL),
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct NewBinding {
    /// {cw?, ccw?, label?}; null or absent clears it. Each side is a chord such as "primary+z" or
    /// "volume_up", or one of {text}, {scroll: "up" | "down" | "left" | "right", lines?},
    /// {run: [program, ...args], timeout_ms?}, {do: verb}, {command, args?}, {applescript},
    /// {mac_code, modifiers?}.
    #[serde(default, deserialize_with = "double_option::deserialize")]
    #[schemars(with = "Option<Map<String, Value>>")]
    binding: Option<Option<Map<String, Value>>>,
    /// Checks it, and changes nothing.
    #[serde(default)]
    dry_run: bool,
    #[serde(flatten)]
    _inquiry: Inquiry,
    #[serde(flatten)]
    from: Sourced,
}

/// The binding now, and the one before.
#[derive(Serialize, JsonSchema)]
pub struct BindingChange {
    binding: Value,
    previous: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
}

pub async fn set_wheel_binding(call: Call, new: NewBinding) -> OpResult<BindingChange> {
    let current = call.engine.lock().dials.wheel_binding();
    let binding = match new.binding {
        Some(Some(patch)) if call.patch => merge(current.clone(), patch.into()),
        None if call.patch => current.clone(),
        given => given.flatten().into(),
    };
    let wheel = read(&binding, &call.config.current().keymap.names())?;
    let listens =
        wheel.iter().flat_map(Wheel::sides).any(|side| side.action == Action::Verb(Verb::Voice));
    if listens && !call.agent().is_person {
        return Err(Code::PermissionDenied
            .because("only the person can bind the microphone; ask the person"));
    }
    if wheel.iter().flat_map(Wheel::sides).any(|side| {
        side.when_locked && !call.agent().is_person && !is_unlocked_already(&call, side)
    }) {
        return Err(Code::PermissionDenied
            .because("only the person can let a binding work on a locked screen; ask the person"));
    }
    if new.dry_run || call.door.dry_run {
        return Ok(BindingChange {
            binding: current.clone(),
            previous: current,
            note: Some(DRY_RUN_NOTE),
        });
    }
    let change = {
        let core = call.engine.lock();
        let situation = core.machine.situation();
        let before = situation.wheel_on(situation.layer(), WHEEL);
        let is_configured =
            |new: &Wheel| situation.keymap.wheels.values().any(|it| it.sides().eq(new.sides()));
        let change =
            Change::of_wheel("the wheel on every layer".to_owned(), before, wheel.as_ref());
        Some(change).filter(|it| it.needs_approval && !wheel.as_ref().is_some_and(is_configured))
    };
    let asker = call.clone();
    let apply = async move {
        let agent = (!call.agent().is_person).then(|| call.caller.name.clone());
        let previous =
            call.engine.lock().set_wheel_binding(binding.clone(), wheel, &new.from.source, agent);
        call.tell_of_change("bind the wheel");
        Ok(BindingChange { binding, previous, note: None })
    };
    match change.filter(|_| approvals::apply_to(&asker)) {
        None => apply.await,
        Some(change) => {
            let (summary, content) = ("bind the wheel".to_owned(), change.lines().into());
            Err(approvals::ask(&asker, Asked { summary, content, is_private: false }, apply))
        }
    }
}

/// The config's own wheels can be bound as they are.
fn is_unlocked_already(call: &Call, side: &Binding) -> bool {
    let keymap = &call.config.current().keymap;
    keymap
        .wheels
        .values()
        .flat_map(Wheel::sides)
        .any(|it| it.when_locked && it.action == side.action)
}

fn read(binding: &Value, names: &Names) -> OpResult<Option<Wheel>> {
    if binding.is_null() {
        return Ok(None);
    }
    check_size("binding", binding)?;
    let wheel = Wheel::read(&Node::root(binding), names).map_err(|mistake| {
        let place: String = mistake.path.iter().map(Step::to_string).collect();
        OpError::invalid(
            &format!("binding{place}"),
            format!("{}; {}", mistake.message, mistake.hint),
        )
    })?;
    let refusal = wheel.sides().find_map(|side| unsupported(&side.action));
    refusal.map_or(Ok(Some(wheel)), |reason| Err(OpError::invalid("binding", reason)))
}

/// MCP-AQL's merge, except that a side which names an action replaces the old one: two actions
/// merged would be neither.
fn merge(current: Value, patch: Value) -> Value {
    match (current, patch) {
        (Value::Object(mut merged), Value::Object(patch))
            if !patch.keys().any(|name| Binding::is_action_field(name)) =>
        {
            for (name, value) in patch {
                let old = merged.shift_remove(&name).unwrap_or_default();
                if !value.is_null() {
                    merged.insert(name, merge(old, value));
                }
            }
            merged.into()
        }
        (_, patch) => patch,
    }
}
