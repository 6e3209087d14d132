//! Lists and performs an element's actions.

use atspi_common::ScrollType;
use zbus::zvariant::Value;

use super::node::{ACCESSIBLE, COMPONENT, ObjectRef, handle_of};
use super::{AtspiApp, Toolkit};
use crate::platform::os::bus::{BusCall, call, get_property};
use crate::platform::{ElementAction, ElementHandle, InputResult};

const ACTION: &str = "org.a11y.atspi.Action";
pub const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
const MAX_ACTIONS: i32 = 16;
/// GTK 3 runs the app's handler in the middle of reading the request. If that opens a modal dialog,
/// the next key press freezes the app for good. So these are left to the mouse.
const MAY_OPEN_DIALOGS: [&str; 4] = ["click", "press", "toggle", "activate"];

impl AtspiApp {
    pub(super) fn read_actions(&mut self, all: &[ElementHandle]) -> InputResult<Vec<Vec<String>>> {
        let mut actions = self.read_action_names(all)?;
        if self.toolkit == Toolkit::Gtk3 {
            actions.iter_mut().for_each(|own| own.retain(|it| !MAY_OPEN_DIALOGS.contains(&&**it)));
        }
        Ok(actions)
    }

    /// Queries each name separately, since `GetActions` returns translated names.
    fn read_action_names(&mut self, all: &[ElementHandle]) -> InputResult<Vec<Vec<String>>> {
        let counts = self.request_each(all, |element| get_property(element, ACTION, "NActions"))?;
        let each = counts.iter().enumerate().flat_map(|(element, count)| {
            (0..count.property().unwrap_or(0).min(MAX_ACTIONS)).map(move |index| (element, index))
        });
        let each: Vec<(usize, i32)> = each.collect();
        let names =
            self.request_each(&each, |(it, index)| call(&all[*it], ACTION, "GetName", index))?;
        let mut actions = vec![Vec::new(); all.len()];
        for ((element, _), name) in each.into_iter().zip(names) {
            actions[element].push(name.read::<String>().unwrap_or_default().to_lowercase());
        }
        Ok(actions)
    }

    pub(super) fn action_call(
        &mut self,
        element: &ElementHandle,
        action: &ElementAction,
    ) -> InputResult<BusCall> {
        self.request(call(element, ACCESSIBLE, "GetRole", &()))?;
        Ok(match action {
            ElementAction::Named(name) => {
                let own = self.read_action_names(std::slice::from_ref(element))?.remove(0);
                let index = own.iter().position(|it| it == name);
                index.and_then(|index| call(element, ACTION, "DoAction", &(index as i32)))
            }
            ElementAction::Focus => call(element, COMPONENT, "GrabFocus", &()),
            ElementAction::ScrollIntoView => {
                call(element, COMPONENT, "ScrollTo", &ScrollType::Anywhere)
            }
            ElementAction::SetText(text) => call(element, EDITABLE_TEXT, "SetTextContents", text),
            ElementAction::SetNumber(number) => {
                let property = ("org.a11y.atspi.Value", "CurrentValue", Value::from(number));
                call(element, "org.freedesktop.DBus.Properties", "Set", &property)
            }
            ElementAction::Select => {
                let replies = self.request_all(&[
                    get_property(element, ACCESSIBLE, "Parent"),
                    call(element, ACCESSIBLE, "GetIndexInParent", &()),
                ])?;
                let place = replies[0].property::<ObjectRef>().zip(replies[1].read::<i32>());
                place.and_then(|(parent, index)| {
                    call(&handle_of(&parent), "org.a11y.atspi.Selection", "SelectChild", &index)
                })
            }
        })
    }
}
