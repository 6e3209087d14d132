//! Checks that no other element would intercept a click on an element.

use super::TaskRunner;
use super::target::ResolvedElement;
use crate::api::{ElementRole, ErrorReason};
use crate::desktop::DesktopResult;
use crate::desktop::outline::quoted;
use crate::desktop::snapshot::NumberedWindow;
use crate::geometry::Point;
use crate::platform::{Element, ElementStates, ElementTree};

impl TaskRunner<'_> {
    /// `point` is relative to the window.
    pub(super) fn check_uncovered(
        &mut self,
        window: &NumberedWindow,
        control: &ResolvedElement,
        point: Point,
    ) -> DesktopResult<()> {
        let tree = &control.view.tree;
        let Some(cover) = self.covering_element_at(window, control, point)? else { return Ok(()) };
        let mut outward = [&tree.elements[cover]].into_iter().chain(tree.ancestors(cover));
        let is_own =
            |it: &Element| tree.ancestors(control.index).any(|own| own.handle == it.handle);
        let is_descriptive =
            |it: &&Element| (it.role.is_control() || it.role == ElementRole::Dialog) && !is_own(it);
        let cover = outward.find(is_descriptive).unwrap_or(&tree.elements[cover]);
        let role = cover.role.name();
        let name = quoted(&cover.name, 60);
        Err(ErrorReason::Covered
            .with_message(format!("the {role} {name} lies over element {}", control.number)))
    }

    /// Returns the tree index of another element that would receive the click.
    fn covering_element_at(
        &mut self,
        window: &NumberedWindow,
        control: &ResolvedElement,
        point: Point,
    ) -> DesktopResult<Option<usize>> {
        let tree = &control.view.tree;
        let point = window.area.start() + point;
        let floats = |it: &Element| matches!(it.role, ElementRole::Menu | ElementRole::Combo);
        if tree.ancestors(control.index).any(floats) {
            return Ok(None);
        }
        let page =
            tree.ancestors(control.index).filter(|it| it.role == ElementRole::Document).last();
        let hit = page.map(|it| {
            self.session.with_elements(window, |app| app.element_at(window, &it.handle, point))
        });
        if let Some(hit) = hit.transpose()?.flatten() {
            let is_other = |&hit: &usize| {
                let inner = hit.max(control.index);
                let outer = hit.min(control.index);
                // Clicking a control's label counts as clicking the control.
                let is_label = !control.name.is_empty()
                    && tree.elements[hit].role == ElementRole::Text
                    && tree.elements[hit].name == control.name;
                inner != outer && !tree.descendants(outer).contains(&inner) && !is_label
            };
            return Ok(tree.elements.iter().position(|it| it.handle == hit).filter(is_other));
        }
        // Toolkit hit tests ignore stacking order. Widgets later in the tree are drawn on top.
        let mut later = Vec::from_iter(tree.descendants(control.index).end..tree.elements.len());
        later.retain(|&index| {
            let it = &tree.elements[index];
            it.role.is_control()
                && !(it.role.is_list_entry()
                    || matches!(it.role, ElementRole::Header | ElementRole::Scrollbar))
                && !it.states.intersects(ElementStates::HIDDEN | ElementStates::OFFSCREEN)
        });
        // Except in popups and pages, a control lies inside its container.
        if window.menus.is_empty() && page.is_none() {
            let groups = crowded_groups(tree, control.index, &later);
            for (&group, area) in groups.iter().zip(self.session.areas(window, tree, &groups)?) {
                if area.is_some_and(|area| area.pixel_count() > 0 && !area.contains(point)) {
                    let inside = tree.descendants(group);
                    later.retain(|index| !inside.contains(index));
                }
            }
        }
        let areas = self.session.areas(window, tree, &later)?;
        for (index, area) in later.into_iter().zip(areas) {
            if area.is_some_and(|area| area.contains(point))
                && self
                    .session
                    .visible_area(window, &control.view, index)?
                    .is_some_and(|it| it.contains(point))
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}

/// Whether it may be an open popup that the desktop does not list, or a part of one.
fn may_float(element: &Element) -> bool {
    use ElementRole::{Dialog, Document, Menu, Window};
    element.states.contains(ElementStates::FOCUSED)
        || (matches!(element.role, Dialog | Document | Menu | Window)
            && !element.states.contains(ElementStates::HIDDEN))
}

/// The outermost containers after the element at `after` that hold several of `controls`.
fn crowded_groups(tree: &ElementTree, after: usize, controls: &[usize]) -> Vec<usize> {
    use ElementRole::{Group, Scroller, Toolbar};
    let mut groups = Vec::new();
    let mut index = tree.descendants(after).end;
    while let Some(element) = tree.elements.get(index) {
        let inside = tree.descendants(index);
        let is_crowded = matches!(element.role, Group | Scroller | Toolbar)
            && controls.iter().filter(|it| inside.contains(it)).count() > 1
            && !tree.elements[inside.clone()].iter().any(may_float);
        groups.extend(is_crowded.then_some(index));
        index = if is_crowded { inside.end } else { index + 1 };
    }
    groups
}
