//! Finds edits that would put one of the person's own actions within reach of another control.

use std::collections::BTreeSet;

use super::{Bindings, KeyAction, Keymap};

impl Keymap {
    /// Each control that runs a reserved action on that layer, while that app is in front.
    fn reserved_controls(&self, layer_id: u64, app: &str) -> Vec<(&str, &KeyAction)> {
        let layer = self.layers.iter().position(|layer| layer.id == layer_id);
        let apps = [layer, None].into_iter().flat_map(|layer| {
            let all = self.apps.iter().filter(move |it| it.layer == layer);
            all.filter(|it| it.matches.iter().any(|part| app.contains(part)))
        });
        let tables: Vec<&Bindings> = apps
            .map(|app| &app.bindings)
            .chain(layer.map(|index| &self.layers[index].bindings))
            .chain([&self.global])
            .collect();
        let mode = |name: &String| self.wheels.get(name).into_iter().flat_map(|it| it.bindings());
        let mut seen = BTreeSet::new();
        let mut all = Vec::new();
        for table in tables {
            for (key, bound) in table.keys.iter().filter(|it| seen.insert(it.0)) {
                for (_, binding) in bound.gestures() {
                    all.push((key.as_str(), &binding.action));
                    if let KeyAction::Wheel(name) = &binding.action {
                        all.extend(mode(name).map(|it| (key.as_str(), &it.action)));
                    }
                }
            }
            for (wheel, modes) in table.wheels.iter().filter(|it| seen.insert(it.0)) {
                all.extend(modes.iter().flat_map(mode).map(|it| (wheel.as_str(), &it.action)));
            }
        }
        all.retain(|(_, action)| action.reserved_for_person().is_some());
        all
    }

    /// Describes the attempt, if a control runs a reserved action in `new` where it did not before.
    /// Choosing a wheel mode can do that, and so can removing a binding that hid another.
    pub fn newly_reachable_in(&self, new: &Keymap) -> Option<&'static str> {
        let apps = self.apps.iter().chain(&new.apps).flat_map(|app| &app.matches);
        let apps = BTreeSet::from_iter(apps.map(String::as_str).chain([""]));
        let mut cases = new.layers.iter().flat_map(|it| apps.iter().map(|app| (it.id, *app)));
        cases.find_map(|(layer, app)| {
            let before = self.reserved_controls(layer, app);
            let added =
                new.reserved_controls(layer, app).into_iter().find(|it| !before.contains(it));
            added?.1.reserved_for_person()
        })
    }
}
