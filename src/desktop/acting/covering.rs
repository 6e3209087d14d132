//! Checks that no other element would intercept a click on an element.

use super::Worker;
use super::aiming::Control;
use crate::api::{Reason, Role};
use crate::desktop::Outcome;
use crate::desktop::outline::quoted;
use crate::geometry::Point;
use crate::platform::{Element, States};

impl Worker<'_> {
    /// `point` is relative to the window.
    pub(super) fn check_uncovered(&mut self, control: &Control, point: Point) -> Outcome<()> {
        let tree = &control.view.tree;
        let Some(cover) = self.cover_at(control, point)? else { return Ok(()) };
        let mut outward = [&tree.elements[cover]].into_iter().chain(tree.around(cover));
        let is_own = |it: &Element| tree.around(control.place).any(|own| own.handle == it.handle);
        let is_telling =
            |it: &&Element| (it.role.is_control() || it.role == Role::Dialog) && !is_own(it);
        let cover = outward.find(is_telling).unwrap_or(&tree.elements[cover]);
        let role = cover.role.word();
        let name = quoted(&cover.name, 60);
        Err(Reason::Covered
            .because(format!("the {role} {name} lies over element {}", control.number)))
    }

    /// Returns the tree index of another element that would receive the click.
    fn cover_at(&mut self, control: &Control, point: Point) -> Outcome<Option<usize>> {
        let window = self.reread(&control.window)?;
        let tree = &control.view.tree;
        let point = window.area.start() + point;
        let floats = |it: &Element| matches!(it.role, Role::Menu | Role::Combo);
        if tree.around(control.place).any(floats) {
            return Ok(None);
        }
        let page = tree.around(control.place).filter(|it| it.role == Role::Document).last();
        let hit = page.map(|it| {
            self.desk.elements(&window, |app| app.element_at(&window, &it.handle, point))
        });
        if let Some(hit) = hit.transpose()?.flatten() {
            let is_other = |&hit: &usize| {
                let inner = hit.max(control.place);
                let outer = hit.min(control.place);
                // Clicking a control's label counts as clicking the control.
                let is_label = !control.name.is_empty()
                    && tree.elements[hit].role == Role::Text
                    && tree.elements[hit].name == control.name;
                inner != outer && !tree.inside(outer).contains(&inner) && !is_label
            };
            return Ok(tree.elements.iter().position(|it| it.handle == hit).filter(is_other));
        }
        // Toolkit hit tests ignore stacking order. Widgets later in the tree are drawn on top.
        let later = (tree.inside(control.place).end..tree.elements.len()).filter(|&index| {
            let it = &tree.elements[index];
            it.role.is_control()
                && !(it.role.is_entry() || matches!(it.role, Role::Header | Role::Scrollbar))
                && !it.states.intersects(States::HIDDEN | States::OFFSCREEN)
        });
        let later: Vec<usize> = later.collect();
        let handles: Vec<_> =
            later.iter().map(|&index| tree.elements[index].handle.clone()).collect();
        let areas = self.desk.elements(&window, |app| app.areas(&window, &handles))?;
        for (index, area) in later.into_iter().zip(areas) {
            if area.is_some_and(|area| area.contains(point))
                && self
                    .desk
                    .area_in_view(&window, &control.view, index)?
                    .is_some_and(|it| it.contains(point))
            {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}
