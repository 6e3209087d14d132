//! Finds a described control: by name in the accessibility tree, or else with the vision model.

use super::outline::{describe, quoted};
use super::survey::{Seen, Survey, Which};
use super::view::View;
use super::{Desk, Outcome, seeing, vision};
use crate::api::{Found, Role};
use crate::platform::{Element, Reread, States};

const MAX_CANDIDATES: usize = 8;

/// Common names for each kind of control. "radio button" must precede "button", and so on.
#[rustfmt::skip]
const KINDS: &[(&[&str], &[Role])] = &[
    (&["check box", "checkbox"], &[Role::Checkbox, Role::Toggle, Role::MenuItem]),
    (&["radio button", "radio"], &[Role::Radio]),
    (&["combo box", "combobox", "combo", "drop-down", "dropdown"], &[Role::Combo]),
    (&["menu item", "menu entry"], &[Role::MenuItem, Role::Menu]),
    (&["spin button", "spin box", "text field", "input field", "text box", "textbox", "field", "input", "box"],
     &[Role::Field, Role::Password, Role::Spin, Role::Combo, Role::Checkbox]),
    (&["toggle button", "button", "icon", "toggle", "switch"], &[Role::Button, Role::Toggle, Role::Radio]),
    (&["row", "item", "cell", "entry", "option"],
     &[Role::Row, Role::Item, Role::Cell, Role::MenuItem, Role::Radio, Role::Checkbox, Role::Field]),
    (&["menu"], &[Role::Menu, Role::MenuItem, Role::Combo]),
    (&["link"], &[Role::Link]),
    (&["tab"], &[Role::Tab, Role::Radio]),
    (&["slider"], &[Role::Slider]),
    (&["list", "table"], &[Role::List, Role::Table, Role::Tree]),
];

fn plain(text: &str) -> String {
    let text = text.to_lowercase().replace(['"', '\'', '`', '‘', '’', '“', '”'], "");
    let words = text.trim_end_matches(['.', '…', ':', ' ']).split_whitespace();
    words.collect::<Vec<_>>().join(" ")
}

/// Finds elements by their full name only: "Send" must not match "Send later".
fn matches<'a>(view: &'a View, description: &str, hidden: bool) -> Vec<(usize, u32, &'a Element)> {
    let whole = plain(description);
    let bare = ["the ", "a ", "an "].iter().find_map(|it| whole.strip_prefix(it)).unwrap_or(&whole);
    let mut readings: Vec<(&str, &[Role])> = vec![(&whole, &[]), (bare, &[])];
    for (word, roles) in
        KINDS.iter().flat_map(|(words, roles)| words.iter().map(move |it| (it, *roles)))
    {
        let after = bare.strip_prefix(word).and_then(|rest| rest.strip_prefix(' '));
        let named = |rest: &'_ str| {
            ["labelled ", "labeled ", "named ", "called "]
                .iter()
                .find_map(|it| rest.starts_with(it).then_some(it.len()))
        };
        let after = after.map(|rest| &rest[named(rest).unwrap_or(0)..]);
        let before = bare.strip_suffix(word).and_then(|rest| rest.strip_suffix(' '));
        readings.extend(before.into_iter().chain(after).map(|name| (name, roles)));
    }
    let shown = view
        .listed()
        .filter(|(.., it)| it.states.contains(States::HIDDEN) == hidden && !it.name.is_empty());
    let mut found: Vec<_> = shown
        .filter(|(.., element)| {
            let name = plain(&element.name);
            readings.iter().any(|(it, roles)| {
                *it == name && (roles.is_empty() || roles.contains(&element.role))
            })
        })
        .collect();
    if found.iter().any(|(.., element)| element.role.is_control()) {
        found.retain(|(.., element)| element.role.is_control());
    }
    found
}

/// Returns the path of the closed menu that has the described item, such as `'Format' > 'Text'`.
fn closed_menu_with(view: &View, description: &str) -> Option<String> {
    let &(index, ..) =
        matches(view, description, true).iter().find(|it| it.2.role == Role::MenuItem)?;
    let menus = view
        .tree
        .around(index)
        .filter(|it| matches!(it.role, Role::Menu | Role::MenuItem) && !it.name.is_empty());
    let mut path: Vec<String> = menus.map(|menu| quoted(&menu.name, 60)).collect();
    path.dedup();
    path.reverse();
    (!path.is_empty()).then(|| path.join(" > "))
}

impl Desk {
    pub fn find(&mut self, which: &Which, targets: &[String]) -> Outcome<(u32, Vec<Found>)> {
        let survey = self.survey_unlocked()?;
        let window = survey.choose(which)?;
        if self.is_responding(&window)? == Some(false) {
            return Err(seeing::hung(&window));
        }
        Ok((window.number, self.find_in(&survey, &window, targets)?))
    }

    pub(super) fn find_in(
        &mut self,
        survey: &Survey,
        window: &Seen,
        targets: &[String],
    ) -> Outcome<Vec<Found>> {
        let view = self.view(window, Reread::Shown);
        let in_tree = |target: &String| match &view {
            Ok(view) => self.find_in_tree(window, view, target),
            Err(cause) => Ok(Found::missing(target, cause.to_string())),
        };
        let mut all = targets.iter().map(in_tree).collect::<Outcome<Vec<_>>>()?;
        let mut missing: Vec<&mut Found> =
            all.iter_mut().filter(|it| !it.found && it.candidates.is_empty()).collect();
        let Some(endpoint) = self.config().vision.clone().filter(|_| !missing.is_empty()) else {
            let reasons = missing.into_iter().filter_map(|it| it.why_not.as_mut());
            reasons.for_each(|why| *why += "; no vision endpoint is configured");
            return Ok(all);
        };
        let shot = self.window_shot(survey, window, vision::FINISH)?;
        let asked: Vec<&str> = missing.iter().map(|it| it.target.as_str()).collect();
        for (spot, found) in vision::locate(&endpoint, &shot, &asked)?.into_iter().zip(&mut missing)
        {
            **found = match spot {
                Ok(vision::Spot { point, label, confidence }) => Found {
                    found: true,
                    target: found.target.clone(),
                    by: Some("vision".to_owned()),
                    point: Some(point),
                    label,
                    confidence,
                    ..Found::default()
                },
                Err(why) => {
                    let all = [found.why_not.take(), Some(why.to_owned()), shot.degraded.clone()];
                    let why_not = Some(all.into_iter().flatten().collect::<Vec<_>>().join("; "));
                    Found { why_not, ..(**found).clone() }
                }
            };
        }
        Ok(all)
    }

    fn find_in_tree(&self, window: &Seen, view: &View, target: &str) -> Outcome<Found> {
        Ok(match matches(view, target, false)[..] {
            [] if let Some(menu) = closed_menu_with(view, target) => {
                Found::missing(target, format!("it is in the closed menu {menu}; open that first"))
            }
            [] if !view.tree.is_whole(0..view.tree.elements.len()) => {
                Found::missing(target, seeing::INCOMPLETE.to_owned())
            }
            [] => Found::missing(target, "no control has that name".to_owned()),
            [(index, number, element)] => Found {
                found: true,
                target: target.to_owned(),
                by: Some("tree".to_owned()),
                element: Some(number),
                point: self
                    .area_in_view(window, view, index)?
                    .map(|it| it.centre() - window.area.start()),
                label: Some(describe(number, element)),
                ..Found::default()
            },
            ref several => {
                let lines = several
                    .iter()
                    .take(MAX_CANDIDATES)
                    .map(|(_, number, it)| describe(*number, it));
                let candidates: Vec<String> = lines.collect();
                let why = format!("it is ambiguous, and fits {}", candidates.join(", "));
                Found { candidates, ..Found::missing(target, why) }
            }
        })
    }
}

impl Found {
    fn missing(target: &str, why: String) -> Found {
        Found { target: target.to_owned(), why_not: Some(why), ..Found::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::desktop::view::tests::view;

    #[test]
    fn a_description_means_the_controls_with_that_whole_name_and_of_that_kind() {
        let view = view(
            "window\n heading Send\n button Send\n button Send later…\n field Name:\n tab Name\n \
             menuitem Quit HIDDEN\n button The End",
        );
        let numbers = |description| {
            matches(&view, description, false).iter().map(|it| it.1).collect::<Vec<_>>()
        };
        for description in ["the Send button", "send", "button labelled “Send”", " SEND  Button."]
        {
            assert_eq!(numbers(description), [2], "{description}");
        }
        assert_eq!(numbers("Send later"), [3]);
        assert_eq!(
            [numbers("the name field"), numbers("Name"), numbers("the end")],
            [&[4][..], &[4, 5], &[7]]
        );
        for description in ["Quit", "the Send link", "the button left of Send", "button"] {
            assert!(numbers(description).is_empty(), "{description}");
        }
    }
}
