//! Runs a menu item by its path: through accessibility where that works, or else by opening each menu.

use std::sync::Arc;
use std::time::Duration;

use super::TaskRunner;
use super::click::CLICK_ACTIONS;
use super::target::ResolvedElement;
use crate::api::{ElementRole, ErrorReason};
use crate::desktop::DesktopResult;
use crate::desktop::outline::quoted;
use crate::desktop::snapshot::{NumberedWindow, WindowSelector};
use crate::desktop::view::TreeView;
use crate::helm::FailureCause;
use crate::keys::Button;
use crate::platform::{ElementStates, RefreshScope};

const OPEN_TIMEOUT: Duration = Duration::from_secs(2);
const CLOSE_TIMEOUT: Duration = Duration::from_millis(400);
const MAX_LISTED: usize = 80;

/// Drops letter case, mnemonics such as `_F`, `&F` and `(F)`, an ellipsis, and a shortcut after a tab.
fn normalize(label: &str) -> String {
    let label = label.split('\t').next().unwrap_or_default().replace(['_', '&', '~'], "");
    let label = label.trim_end_matches(['.', '…', ' ']);
    let mnemonic = label.strip_suffix(')').and_then(|it| it.rsplit_once('('));
    let label = mnemonic.filter(|it| it.1.len() == 1).map_or(label, |it| it.0);
    Vec::from_iter(label.trim_end_matches(['.', '…', ' ']).split_whitespace())
        .join(" ")
        .to_lowercase()
}

/// The entries of a menu, or of the menu bars. Qt and Firefox put a nameless or namesake menu between.
fn entries(view: &TreeView, menu: Option<usize>) -> Vec<usize> {
    let all = &view.tree.elements;
    let is_entry = |index: usize| {
        matches!(
            all[index].role,
            ElementRole::Menu | ElementRole::MenuItem | ElementRole::Checkbox | ElementRole::Radio
        )
    };
    let Some(menu) = menu else {
        let in_page = |index| view.tree.ancestors(index).any(|it| it.role == ElementRole::Document);
        let bars = (0..all.len())
            .filter(|&index| all[index].role == ElementRole::MenuBar && !in_page(index));
        return bars.flat_map(|bar| entries(view, Some(bar))).collect();
    };
    let children: Vec<usize> =
        view.tree.descendants(menu).filter(|&it| all[it].depth == all[menu].depth + 1).collect();
    let is_wrapper = |index: usize| {
        let is_namesake = all[index].role == ElementRole::Menu
            && children.len() == 1
            && all[index].name == all[menu].name;
        !is_entry(index) || all[index].name.is_empty() || is_namesake
    };
    children
        .iter()
        .flat_map(|&it| if is_wrapper(it) { entries(view, Some(it)) } else { vec![it] })
        .collect()
}

fn entry_named(view: &TreeView, menu: Option<usize>, name: &str) -> Option<usize> {
    let mut all = entries(view, menu);
    all.retain(|&it| normalize(&view.tree.elements[it].name) == normalize(name));
    // Apps keep unused entries hidden, under the same names.
    all.into_iter().min_by_key(|&it| {
        view.tree.elements[it].states & (ElementStates::HIDDEN | ElementStates::DISABLED)
            != ElementStates::empty()
    })
}

fn follow(view: &TreeView, path: &[String]) -> Option<usize> {
    path.iter().try_fold(None, |menu, name| entry_named(view, menu, name).map(Some))?
}

fn list_entries(view: &TreeView, menu: Option<usize>) -> String {
    let mut all: Vec<_> =
        entries(view, menu).into_iter().map(|it| &view.tree.elements[it]).collect();
    if all.iter().any(|it| !it.states.contains(ElementStates::HIDDEN)) {
        all.retain(|it| !it.states.contains(ElementStates::HIDDEN));
    }
    Vec::from_iter(all.iter().take(MAX_LISTED).map(|it| quoted(&it.name, 60))).join(", ")
}

fn wrong_step(view: &TreeView, menu: Option<usize>, name: &str) -> FailureCause {
    let place =
        menu.map_or("the menu bar".to_owned(), |it| quoted(&view.tree.elements[it].name, 60));
    ErrorReason::NotFound.with_message(match list_entries(view, menu) {
        none if none.is_empty() && menu.is_none() => {
            "this window has no menu bar; use its buttons".to_owned()
        }
        none if none.is_empty() => format!("{place} is not a menu; end the path there"),
        all => format!("{place} has no {}; it has {all}", quoted(name, 60)),
    })
}

fn resolved(window: &NumberedWindow, view: Arc<TreeView>, index: usize) -> ResolvedElement {
    ResolvedElement {
        window: window.clone(),
        number: view.numbers[index].unwrap_or_default(),
        view,
        index,
    }
}

impl TaskRunner<'_> {
    pub(super) fn invoke_menu(
        &mut self,
        selector: &WindowSelector,
        path: &[String],
    ) -> DesktopResult<()> {
        let window = self.window_for_input(selector)?;
        let view = self.session.read_tree(&window, RefreshScope::Visible)?;
        if follow(&view, &path[..1]).is_none() {
            return Err(wrong_step(&view, None, &path[0]));
        } else if self.turn.is_simulated() {
            return Ok(());
        }
        let before = self.capture_baseline(&window, false)?;
        // A closed menu may be out of date or not yet filled, so only a usable item there counts.
        let item = follow(&view, path).filter(|&it| {
            entries(&view, Some(it)).is_empty() && view.tree.elements[it].role != ElementRole::Menu
        });
        let item = item.map(|index| resolved(&window, view.clone(), index));
        let is_done = match item.filter(|_| !self.turn.requires_synthetic_input()) {
            Some(item)
                if self.actions(&item)?.iter().any(|it| CLICK_ACTIONS.contains(&it.as_str())) =>
            {
                let item = self.read_element(&window, item.number)?;
                !item.states.contains(ElementStates::DISABLED)
                    && self.try_action(&item, &CLICK_ACTIONS)?
            }
            _ => false,
        };
        if !is_done {
            self.close_menus(&window)?;
            if let Err(cause) = self.click_through(&window, path) {
                // After a halt, no more keys may be sent.
                _ = self.close_menus(&window);
                return Err(cause);
            }
        }
        self.record_changes(before, None)
    }

    fn click_through(&mut self, window: &NumberedWindow, path: &[String]) -> DesktopResult<()> {
        let mut view = self.session.read_tree(window, RefreshScope::Changed)?;
        let mut menu = None;
        for (depth, name) in path.iter().enumerate() {
            let index =
                entry_named(&view, menu, name).ok_or_else(|| wrong_step(&view, menu, name))?;
            let entry = resolved(&self.refresh_window(window)?, view.clone(), index);
            let is_menu = entry.role == ElementRole::Menu
                || !entries(&view, Some(index)).is_empty()
                || depth == 0;
            let next = path.get(depth + 1);
            if entry.states.contains(ElementStates::DISABLED) {
                return Err(entry.unfit_error("cannot be used now"));
            } else if let Some(next) = next.filter(|_| !is_menu) {
                return Err(wrong_step(&view, Some(index), next));
            }
            self.click_with_mouse(&entry, Button::Left, 1)?;
            if !is_menu {
                return Ok(());
            }
            let opened = self.poll(OPEN_TIMEOUT, |runner| {
                let now = runner.refresh_window(window)?;
                let view = runner.session.read_tree(&now, RefreshScope::Changed)?;
                let is_shown =
                    |&it: &usize| !view.tree.elements[it].states.contains(ElementStates::HIDDEN);
                let menu = follow(&view, &path[..=depth])
                    .filter(|&it| entries(&view, Some(it)).iter().any(is_shown));
                Ok(menu.map(|menu| (view, Some(menu))))
            })?;
            (view, menu) = opened.ok_or_else(|| entry.unfit_error("did not open"))?;
        }
        let message = format!("that path ends at a menu; add one of {}", list_entries(&view, menu));
        Err(ErrorReason::Unfit.with_message(message))
    }

    /// Presses Escape only while a menu is open, since it would otherwise go to the document.
    fn close_menus(&mut self, window: &NumberedWindow) -> DesktopResult<()> {
        let count =
            |runner: &mut Self| DesktopResult::Ok(runner.refresh_window(window)?.menus.len());
        for _ in 0..count(self)? {
            self.press_chords(window, &["escape"])?;
            // GTK closes every level at once, and other toolkits one at a time.
            if self.poll(CLOSE_TIMEOUT, |it| Ok((count(it)? == 0).then_some(())))?.is_some() {
                break;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::desktop::view::tests::view;

    #[test]
    fn labels_match_whatever_their_case_mnemonic_or_ellipsis() {
        for label in [
            "Save As…",
            "Save _As...",
            "&Save as",
            "SAVE  AS\tCtrl+S",
            "Save As(A)...",
            "Save As... (~A)",
        ] {
            assert_eq!(normalize(label), "save as", "{label}");
        }
        assert_eq!(normalize("Size (large)"), "size (large)");
    }

    #[test]
    fn a_path_is_followed_through_the_menus_that_toolkits_put_between() {
        let view = view(
            "window\n menubar\n  menuitem File\n   menu File\n    menuitem Open\n  menu Edit\n   menuitem Open",
        );
        let follow =
            |path: &[&str]| follow(&view, &Vec::from_iter(path.iter().map(|it| it.to_string())));
        assert_eq!(
            [follow(&["file", "open"]), follow(&["edit", "open"]), follow(&["open"])],
            [Some(4), Some(6), None]
        );
    }
}
