//! Selects a combo box option by opening the list and moving to it with the arrow keys.

use std::time::Duration;

use super::Worker;
use super::aiming::Control;
use crate::api::Role;
use crate::desktop::Outcome;
use crate::desktop::survey::Seen;
use crate::keys::Button;
use crate::platform::{Element, States};
use crate::words::choose_from;

const OPEN_WITHIN: Duration = Duration::from_secs(2);
const REACHED_WITHIN: Duration = Duration::from_secs(1);

fn is_same(one: &str, other: &str) -> bool {
    one.trim().to_lowercase() == other.trim().to_lowercase()
}

impl Control {
    fn inside(&self) -> impl Iterator<Item = (usize, &Element)> {
        self.view.tree.inside(self.place).map(|index| (index, &self.view.tree.elements[index]))
    }

    /// Returns the options that the arrow keys stop at, and whether each is highlighted.
    fn choices(&self) -> Vec<(&str, bool)> {
        let all = &self.view.tree.elements;
        let rows = self.inside().filter(|(_, it)| it.role == Role::MenuItem || it.role.is_entry());
        let choices = rows.filter(|(_, it)| !it.states.contains(States::DISABLED)).filter_map(
            |(index, row)| {
                let named = all[index..self.view.tree.inside(index).end]
                    .iter()
                    .find(|it| !it.name.is_empty())?;
                Some((
                    named.name.as_str(),
                    row.states.intersects(States::SELECTED | States::FOCUSED),
                ))
            },
        );
        choices.collect()
    }

    /// Returns the open combo box. Firefox opens a page's box as a second one outside the page.
    fn opened(self) -> Control {
        let is_other_box = |(index, _, it): &(usize, u32, &Element)| {
            *index != self.place
                && it.role == Role::Combo
                && it.states.contains(States::EXPANDED)
                && !it.states.contains(States::HIDDEN)
        };
        let other = self.view.listed().find(is_other_box).map(|it| (it.0, it.1));
        match other {
            Some((index, number)) => Control { place: index, number, ..self },
            None => self,
        }
    }

    /// Whether `wanted` is selected. GTK 4 exposes that only as text on the box's button.
    pub fn shows_choice(&self, wanted: &str) -> bool {
        let mut on_button = self.inside().take_while(|(_, it)| it.role != Role::List);
        is_same(self.value.as_ref().unwrap_or(&self.name), wanted)
            || on_button.any(|(_, it)| it.role == Role::Text && is_same(&it.name, wanted))
    }

    pub fn inner_field(&self) -> Option<Control> {
        let (index, _) = self
            .inside()
            .find(|(_, it)| it.role == Role::Field && !it.states.contains(States::HIDDEN))?;
        Some(Control { place: index, number: self.view.numbers[index]?, ..self.clone() })
    }
}

impl Worker<'_> {
    pub(super) fn has_popup(&mut self, window: &Seen) -> Outcome<bool> {
        Ok(self.desk.survey()?.all.iter().any(|it| it.kind.is_popup() && window.holds(it)))
    }

    pub(super) fn choose(&mut self, combo: &Control, value: &str) -> Outcome<()> {
        let index_in = |combo: &Control| {
            let choices = combo.choices();
            choices.iter().position(|choice| is_same(choice.0, value)).ok_or_else(|| {
                let names: Vec<&str> = choices.iter().take(40).map(|choice| choice.0).collect();
                combo.unfit(&format!("has no such choice; {}", choose_from(value, &names)))
            })
        };
        // Some combo boxes create their options only when opened.
        if !combo.choices().is_empty() {
            index_in(combo)?;
        }
        self.click_for_real(combo, Button::Left, 1)?;
        let opened = self.poll(OPEN_WITHIN, |worker| {
            let is_open = worker.has_popup(&combo.window)?;
            let now = worker.control(&combo.window, combo.number)?.opened();
            Ok((is_open && !now.choices().is_empty()).then_some(now))
        })?;
        let Some(open) = opened else {
            let closed = Err(combo.unfit("did not open its list; open it and click the choice"));
            return if self.hands.is_simulated() { Ok(()) } else { closed };
        };
        let reached = index_in(&open).and_then(|index| self.walk_to(&open, index));
        self.press(&combo.window, &[if reached.is_ok() { "enter" } else { "escape" }])?;
        reached
    }

    fn walk_to(&mut self, combo: &Control, index: usize) -> Outcome<()> {
        self.press(&combo.window, &[vec!["home"], vec!["down"; index]].concat())?;
        let is_there = |worker: &mut Self| {
            let now = worker.control(&combo.window, combo.number)?.opened();
            Ok(now.choices().get(index).is_some_and(|choice| choice.1).then_some(()))
        };
        let astray = || combo.unfit("would not move to that choice; open it and click the choice");
        self.poll(REACHED_WITHIN, is_there)?.ok_or_else(astray)
    }
}
