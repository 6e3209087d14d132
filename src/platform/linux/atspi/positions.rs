//! Element positions on the desktop. Each toolkit has its own units and origin, and some change
//! both partway through a window.

use atspi_common::CoordType;
use std::collections::HashMap;
use std::time::Duration;

use super::node::{ACCESSIBLE, AtspiNode, COMPONENT, handle_of};
use super::transform::CoordTransform;
use super::{AtspiApp, Toolkit};
use crate::geometry::{Point, Rect};
use crate::platform::os::bus::{BusCall, BusReply, call, get_property};
use crate::platform::os::{SessionType, session_type};
use crate::platform::{ElementHandle, InputResult, Window};

const HIT_TEST_DELAY: Duration = Duration::from_millis(50);
/// The space around a popup's content, for its shadow and arrow.
const POPUP_MARGINS: i32 = 40;
const MAX_NESTING: usize = 256;
/// Wayland gives a scale in 120ths.
const SCALE_STEPS: u16 = 120;

impl AtspiApp {
    /// Returns rectangles in the toolkit's own units.
    pub(super) fn extents(&mut self, all: &[ElementHandle]) -> InputResult<Vec<Option<Rect>>> {
        let space =
            if self.toolkit == Toolkit::Gtk4 { CoordType::Window } else { CoordType::Screen };
        let answers = self.request_each(all, |it| call(it, COMPONENT, "GetExtents", &space))?;
        let rect = |answer: &BusReply| {
            let (x, y, width, height) = answer.read::<(i32, i32, i32, i32)>()?;
            // An element with no position reports one at the end of the integer range.
            let is_sane = [x, y, width, height].iter().all(|it| it.unsigned_abs() < 1 << 24);
            (is_sane && width > 0 && height > 0).then_some(Rect { x, y, width, height })
        };
        Ok(answers.iter().map(rect).collect())
    }

    /// The element and its ancestors, outermost first.
    fn path_from_root(&self, element: &ElementHandle) -> Vec<ElementHandle> {
        let outward = std::iter::successors(Some(element), |it| self.cache.parents.get(*it));
        let mut path: Vec<ElementHandle> = outward.take(MAX_NESTING).cloned().collect();
        path.reverse();
        path
    }

    fn window_transform(
        &mut self,
        window: &Window,
        top: &ElementHandle,
        area: Rect,
    ) -> InputResult<CoordTransform> {
        let is_wayland = matches!(session_type(), SessionType::Wayland);
        let frames = [window.surface, Some(window.content), Some(window.area)];
        let fitted = CoordTransform::fit(area, frames.into_iter().flatten(), !is_wayland);
        let scale = CoordTransform::integer_scale(area, window.content);
        Ok(match (self.toolkit, fitted) {
            (Toolkit::Qt | Toolkit::Chromium | Toolkit::Other, Some(fitted)) => fitted,
            _ if is_wayland => {
                let inside = self.cache.nodes.get(top).map(|it| it.children.clone());
                let inside = self.extents(&inside.unwrap_or_default())?.into_iter().flatten();
                CoordTransform::on_wayland(window.content, area, inside, fitted)
            }
            (Toolkit::Gtk4, _) => CoordTransform { scale, origin: window.content.start() },
            _ => CoordTransform { scale, origin: Point::ZERO },
        })
    }

    /// For each element, its extents and their transform to desktop pixels.
    fn extents_with_transforms(
        &mut self,
        window: &Window,
        all: &[ElementHandle],
    ) -> InputResult<Vec<Option<(Rect, CoordTransform)>>> {
        let Some(top) =
            self.toplevels.get(&window.id).cloned().filter(|_| !window.is_position_unknown)
        else {
            return Ok(vec![None; all.len()]);
        };
        let paths: Vec<_> = all.iter().map(|element| self.path_from_root(element)).collect();
        let mut asked: Vec<ElementHandle> = paths.iter().flatten().chain([&top]).cloned().collect();
        asked.sort();
        asked.dedup();
        let extents = self.extents(&asked)?;
        let extents: HashMap<&ElementHandle, Rect> =
            asked.iter().zip(extents).filter_map(|(it, area)| Some((it, area?))).collect();
        let Some(&top_area) = extents.get(&top) else { return Ok(vec![None; all.len()]) };
        let outermost = self.window_transform(window, &top, top_area)?;
        let measure = |(element, path): (&ElementHandle, &Vec<ElementHandle>)| {
            let known = |it| Some((self.cache.nodes.get(it)?, *extents.get(it)?));
            let path: Vec<_> = path.iter().filter_map(known).collect();
            Some((*extents.get(element)?, self.nested_transform(window, outermost, &path)))
        };
        Ok(all.iter().zip(&paths).map(measure).collect())
    }

    /// The transform for the last element of a path from the root.
    fn nested_transform(
        &self,
        window: &Window,
        mut transform: CoordTransform,
        path: &[(&AtspiNode, Rect)],
    ) -> CoordTransform {
        let mut is_in_page = false;
        let mut is_in_pane = false;
        for &[(_, outer), (node, area)] in path.array_windows() {
            let around = transform.to_desktop(outer);
            is_in_pane |= node.is_root_pane();
            let changed = match self.toolkit {
                // Chromium's own controls use scaled units, and its pages use pixels.
                Toolkit::Chromium
                    if node.is_web_page() && !std::mem::replace(&mut is_in_page, true) =>
                {
                    CoordTransform::fit(area, [around].into_iter(), false)
                }
                // Content that LibreOffice draws itself is offset by the GTK menu bar's height, but
                // GTK panels inside it are not. At each boundary the child fills its parent.
                Toolkit::Gtk3 if is_in_pane && area.size() == outer.size() => {
                    Some(transform.aligned(area.start(), around.start()))
                }
                // GTK 4 misplaces a popup's contents, and does not mark them as in a popup.
                Toolkit::Gtk4
                    if let Some(menu) = popup_filled_by(window, transform.to_desktop(area)) =>
                {
                    return transform.aligned(area.centre(), menu.centre());
                }
                _ => None,
            };
            transform = changed.unwrap_or(transform);
        }
        transform
    }

    pub(super) fn read_areas(
        &mut self,
        window: &Window,
        all: &[ElementHandle],
    ) -> InputResult<Vec<Option<Rect>>> {
        let measured = self.extents_with_transforms(window, all)?.into_iter();
        Ok(measured.map(|it| it.map(|(area, transform)| transform.to_desktop(area))).collect())
    }

    /// Firefox may follow the monitor's scale, round it up or ignore it, and does not say which. So
    /// this finds the largest scale at which the window's right edge is still inside the window.
    fn firefox_scale(&mut self, window: &Window) -> InputResult<f64> {
        let Some(top) = self.toplevels.get(&window.id).cloned() else { return Ok(1.0) };
        let Some(area) = self.extents(std::slice::from_ref(&top))?.remove(0) else {
            return Ok(1.0);
        };
        let edge = Point::new(area.end().x - 1, area.centre().y);
        let mut steps = SCALE_STEPS;
        // Finds the whole scale first, then its tenths, then its 120ths.
        for stride in [SCALE_STEPS, SCALE_STEPS / 10, 1] {
            let tries = Vec::from_iter((1..=12).map(|count| steps + count * stride));
            let calls = tries.iter().map(|&it| child_at_call(&top, edge.scaled(scale_of(it))));
            let replies = self.request_all(&Vec::from_iter(calls))?;
            let hit = tries.into_iter().zip(replies).rfind(|(_, reply)| child_of(reply).is_some());
            steps = hit.map_or(steps, |it| it.0);
        }
        Ok(scale_of(steps))
    }

    pub(super) fn hit_test(
        &mut self,
        window: &Window,
        page: &ElementHandle,
        point: Point,
    ) -> InputResult<Option<ElementHandle>> {
        let Some((_, transform)) =
            self.extents_with_transforms(window, std::slice::from_ref(page))?.remove(0)
        else {
            return Ok(None);
        };
        // Firefox reports positions in scaled units, but takes a point in pixels.
        let pixels_per_unit = match (self.toolkit, session_type()) {
            (Toolkit::Gecko, SessionType::Wayland) => self.firefox_scale(window)?,
            (Toolkit::Gecko, _) => transform.scale,
            _ => 1.0,
        };
        let point = transform.to_toolkit(point).scaled(pixels_per_unit);
        let ask = |within: &ElementHandle| child_at_call(within, point);
        if self.toolkit == Toolkit::Chromium {
            // Chromium first replies with a guess, and only then runs the real hit test.
            self.request(ask(page))?;
            std::thread::sleep(HIT_TEST_DELAY);
        }
        let mut hit = page.clone();
        // Some toolkits go down one level at a time.
        for _ in 0..MAX_NESTING {
            match child_of(&self.request(ask(&hit))?).filter(|inner| *inner != hit) {
                Some(inner) if self.toolkit != Toolkit::Chromium || hit == *page => hit = inner,
                _ => break,
            }
        }
        // The hit may be outside the tree, such as a button's text, so climb to a known ancestor.
        for _ in 0..MAX_NESTING {
            if self.cache.nodes.contains_key(&hit) {
                return Ok(Some(hit));
            }
            let Some(parent) = self.request(get_property(&hit, ACCESSIBLE, "Parent"))?.property()
            else {
                break;
            };
            hit = handle_of(&parent);
        }
        Ok(None)
    }
}

fn scale_of(steps: u16) -> f64 {
    f64::from(steps) / f64::from(SCALE_STEPS)
}

fn child_at_call(within: &ElementHandle, point: Point) -> BusCall {
    call(within, COMPONENT, "GetAccessibleAtPoint", &(point.x, point.y, CoordType::Screen))
}

fn child_of(reply: &BusReply) -> Option<ElementHandle> {
    reply.read().as_ref().map(handle_of).filter(|it| !it.ends_with("/null"))
}

fn popup_filled_by(window: &Window, area: Rect) -> Option<&Rect> {
    window.menus.iter().find(|menu| {
        let spare = menu.size() - area.size();
        [spare.x, spare.y].iter().all(|gap| (0..POPUP_MARGINS).contains(gap))
    })
}
