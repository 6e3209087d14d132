//! Element positions on the desktop. Each toolkit has its own units and origin, and some change
//! both partway through a window.

use atspi_common::CoordType;
use std::collections::HashMap;
use std::time::Duration;

use super::node::{ACCESSIBLE, COMPONENT, Node, handle_of};
use super::units::Units;
use super::{App, Toolkit};
use crate::geometry::{Point, Rect};
use crate::platform::os::bus::{Answer, call, get};
use crate::platform::os::{Session, session};
use crate::platform::{Handle, InputResult, Window};

const HIT_TESTED_WITHIN: Duration = Duration::from_millis(50);
/// The space around a popup's content, for its shadow and arrow.
const POPUP_MARGINS: i32 = 40;
const MAX_NESTING: usize = 256;

impl App {
    /// Returns rectangles in the toolkit's own units.
    pub(super) fn extents(&mut self, all: &[Handle]) -> InputResult<Vec<Option<Rect>>> {
        let space =
            if self.toolkit == Toolkit::Gtk4 { CoordType::Window } else { CoordType::Screen };
        let answers = self.ask_each(all, |it| call(it, COMPONENT, "GetExtents", &space))?;
        let rect = |answer: &Answer| {
            let (x, y, width, height) = answer.read::<(i32, i32, i32, i32)>()?;
            // An element with no position reports one at the end of the integer range.
            let is_sane = [x, y, width, height].iter().all(|it| it.unsigned_abs() < 1 << 24);
            (is_sane && width > 0 && height > 0).then_some(Rect { x, y, width, height })
        };
        Ok(answers.iter().map(rect).collect())
    }

    /// The element and its ancestors, outermost first.
    fn lineage(&self, element: &Handle) -> Vec<Handle> {
        let outward = std::iter::successors(Some(element), |it| self.mirror.parents.get(*it));
        let mut lineage: Vec<Handle> = outward.take(MAX_NESTING).cloned().collect();
        lineage.reverse();
        lineage
    }

    fn window_units(&mut self, window: &Window, top: &Handle, area: Rect) -> InputResult<Units> {
        let is_wayland = matches!(session(), Session::Wayland);
        let frames = [window.surface, Some(window.content), Some(window.area)];
        let fitted = Units::fitting(area, frames.into_iter().flatten(), !is_wayland);
        let scale = Units::whole_scale(area, window.content);
        Ok(match (self.toolkit, fitted) {
            (Toolkit::Qt | Toolkit::Chromium | Toolkit::Other, Some(fitted)) => fitted,
            _ if is_wayland => {
                let inside = self.mirror.nodes.get(top).map(|it| it.children.clone());
                let inside = self.extents(&inside.unwrap_or_default())?.into_iter().flatten();
                Units::on_wayland(window.content, area, inside)
            }
            (Toolkit::Gtk4, _) => Units { scale, origin: window.content.start() },
            _ => Units { scale, origin: Point::ZERO },
        })
    }

    /// For each element, its extents and their transform to desktop pixels.
    fn measure(
        &mut self,
        window: &Window,
        all: &[Handle],
    ) -> InputResult<Vec<Option<(Rect, Units)>>> {
        let Some(top) = self.tops.get(&window.id).cloned().filter(|_| !window.is_unplaced) else {
            return Ok(vec![None; all.len()]);
        };
        let lineages: Vec<_> = all.iter().map(|element| self.lineage(element)).collect();
        let mut asked: Vec<Handle> = lineages.iter().flatten().chain([&top]).cloned().collect();
        asked.sort();
        asked.dedup();
        let extents = self.extents(&asked)?;
        let extents: HashMap<&Handle, Rect> =
            asked.iter().zip(extents).filter_map(|(it, area)| Some((it, area?))).collect();
        let Some(&top_area) = extents.get(&top) else { return Ok(vec![None; all.len()]) };
        let outermost = self.window_units(window, &top, top_area)?;
        let measure = |(element, lineage): (&Handle, &Vec<Handle>)| {
            let known = |it| Some((self.mirror.nodes.get(it)?, *extents.get(it)?));
            let lineage: Vec<_> = lineage.iter().filter_map(known).collect();
            Some((*extents.get(element)?, self.units_inside(window, outermost, &lineage)))
        };
        Ok(all.iter().zip(&lineages).map(measure).collect())
    }

    /// The transform for the last element of a path from the root.
    fn units_inside(&self, window: &Window, mut units: Units, lineage: &[(&Node, Rect)]) -> Units {
        let mut is_in_page = false;
        let mut is_in_pane = false;
        for &[(_, outer), (node, area)] in lineage.array_windows() {
            let around = units.on_desktop(outer);
            is_in_pane |= node.is_root_pane();
            let changed = match self.toolkit {
                // Chromium's own controls use scaled units, and its pages use pixels.
                Toolkit::Chromium
                    if node.is_web_page() && !std::mem::replace(&mut is_in_page, true) =>
                {
                    Units::fitting(area, [around].into_iter(), false)
                }
                // What LibreOffice draws itself is off by the height of the GTK menu bar, and the GTK
                // panels inside that are not. Where the two meet, one fills the other.
                Toolkit::Gtk3 if is_in_pane && area.size() == outer.size() => {
                    Some(units.moved(area.start(), around.start()))
                }
                // GTK 4 misplaces a popup's contents, and does not mark them as in a popup.
                Toolkit::Gtk4
                    if let Some(menu) = popup_filled_by(window, units.on_desktop(area)) =>
                {
                    return units.moved(area.centre(), menu.centre());
                }
                _ => None,
            };
            units = changed.unwrap_or(units);
        }
        units
    }

    pub(super) fn read_areas(
        &mut self,
        window: &Window,
        all: &[Handle],
    ) -> InputResult<Vec<Option<Rect>>> {
        let measured = self.measure(window, all)?.into_iter();
        Ok(measured.map(|it| it.map(|(area, units)| units.on_desktop(area))).collect())
    }

    pub(super) fn hit_test(
        &mut self,
        window: &Window,
        page: &Handle,
        point: Point,
    ) -> InputResult<Option<Handle>> {
        let Some((_, units)) = self.measure(window, std::slice::from_ref(page))?.remove(0) else {
            return Ok(None);
        };
        // Firefox reports positions in scaled units, but takes a point in pixels.
        let units =
            if self.toolkit == Toolkit::Gecko { Units { scale: 1.0, ..units } } else { units };
        let point = units.in_own_units(point);
        let ask = |within: &Handle| {
            call(within, COMPONENT, "GetAccessibleAtPoint", &(point.x, point.y, CoordType::Screen))
        };
        if self.toolkit == Toolkit::Chromium {
            // Chromium first replies with a guess, and only then runs the real hit test.
            self.ask(ask(page))?;
            std::thread::sleep(HIT_TESTED_WITHIN);
        }
        let mut hit = page.clone();
        // Some toolkits go down one level at a time.
        for _ in 0..MAX_NESTING {
            let inner = self.ask(ask(&hit))?.read().as_ref().map(handle_of);
            match inner.filter(|inner| *inner != hit && !inner.ends_with("/null")) {
                Some(inner) if self.toolkit != Toolkit::Chromium || hit == *page => hit = inner,
                _ => break,
            }
        }
        // The hit may be outside the tree, such as a button's text, so climb to a known ancestor.
        for _ in 0..MAX_NESTING {
            if self.mirror.nodes.contains_key(&hit) {
                return Ok(Some(hit));
            }
            let Some(parent) = self.ask(get(&hit, ACCESSIBLE, "Parent"))?.property() else { break };
            hit = handle_of(&parent);
        }
        Ok(None)
    }
}

fn popup_filled_by(window: &Window, area: Rect) -> Option<&Rect> {
    window.menus.iter().find(|menu| {
        let spare = menu.size() - area.size();
        [spare.x, spare.y].iter().all(|gap| (0..POPUP_MARGINS).contains(gap))
    })
}
