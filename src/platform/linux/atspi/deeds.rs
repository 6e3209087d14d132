//! Lists and performs an element's actions.

use atspi_common::ScrollType;
use zbus::zvariant::Value;

use super::node::{ACCESSIBLE, COMPONENT, Object, handle_of};
use super::{App, Toolkit};
use crate::platform::os::bus::{Call, call, get};
use crate::platform::{Deed, Handle, InputResult};

const ACTION: &str = "org.a11y.atspi.Action";
pub const EDITABLE: &str = "org.a11y.atspi.EditableText";
const MAX_ACTIONS: i32 = 16;
/// GTK 3 runs the app's handler in the middle of reading the request. If that opens a modal dialog,
/// the next key press freezes the app for good. So these are left to the mouse.
const MAY_OPEN_DIALOGS: [&str; 4] = ["click", "press", "toggle", "activate"];

impl App {
    pub(super) fn read_actions(&mut self, all: &[Handle]) -> InputResult<Vec<Vec<String>>> {
        let mut actions = self.name_actions(all)?;
        if self.toolkit == Toolkit::Gtk3 {
            actions.iter_mut().for_each(|own| own.retain(|it| !MAY_OPEN_DIALOGS.contains(&&**it)));
        }
        Ok(actions)
    }

    /// Queries each name separately, since `GetActions` returns translated names.
    fn name_actions(&mut self, all: &[Handle]) -> InputResult<Vec<Vec<String>>> {
        let counts = self.ask_each(all, |element| get(element, ACTION, "NActions"))?;
        let each = counts.iter().enumerate().flat_map(|(element, count)| {
            (0..count.property().unwrap_or(0).min(MAX_ACTIONS)).map(move |index| (element, index))
        });
        let each: Vec<(usize, i32)> = each.collect();
        let names =
            self.ask_each(&each, |(it, index)| call(&all[*it], ACTION, "GetName", index))?;
        let mut actions = vec![Vec::new(); all.len()];
        for ((element, _), name) in each.into_iter().zip(names) {
            actions[element].push(name.read::<String>().unwrap_or_default().to_lowercase());
        }
        Ok(actions)
    }

    pub(super) fn request_for(&mut self, element: &Handle, deed: &Deed) -> InputResult<Call> {
        self.ask(call(element, ACCESSIBLE, "GetRole", &()))?;
        Ok(match deed {
            Deed::Action(name) => {
                let own = self.name_actions(std::slice::from_ref(element))?.remove(0);
                let index = own.iter().position(|it| it == name);
                index.and_then(|index| call(element, ACTION, "DoAction", &(index as i32)))
            }
            Deed::Focus => call(element, COMPONENT, "GrabFocus", &()),
            Deed::ScrollIntoView => call(element, COMPONENT, "ScrollTo", &ScrollType::Anywhere),
            Deed::SetText(text) => call(element, EDITABLE, "SetTextContents", text),
            Deed::SetNumber(number) => {
                let property = ("org.a11y.atspi.Value", "CurrentValue", Value::from(number));
                call(element, "org.freedesktop.DBus.Properties", "Set", &property)
            }
            Deed::Select => {
                let family = self.ask_all(&[
                    get(element, ACCESSIBLE, "Parent"),
                    call(element, ACCESSIBLE, "GetIndexInParent", &()),
                ])?;
                let place = family[0].property::<Object>().zip(family[1].read::<i32>());
                place.and_then(|(parent, index)| {
                    call(&handle_of(&parent), "org.a11y.atspi.Selection", "SelectChild", &index)
                })
            }
        })
    }
}
