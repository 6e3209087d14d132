//! Diffs two keymaps key by key, producing the text that the user is asked to approve.

use std::collections::BTreeMap;

use super::{Binding, Bindings, KeyBinding, Keymap, Wheel};

const UNBOUND: &str = "nothing";

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// Such as `K5 on layer "Edit"`.
    place: String,
    before: String,
    after: String,
    pub needs_approval: bool,
}

/// What is bound in one place.
struct Entry {
    place: String,
    content: String,
    needs_approval: bool,
}

fn labelled(label: Option<&String>, content: String) -> String {
    label.map_or_else(|| content.clone(), |label| format!("{content}, labelled {label:?}"))
}

fn describe(binding: &Binding) -> String {
    let flags = [(binding.repeats, ", repeating"), (binding.when_locked, ", also when locked")];
    let flags: String = flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
    labelled(binding.label.as_ref(), format!("{}{flags}", binding.action))
}

fn describe_all<'a>(parts: impl Iterator<Item = (&'static str, &'a Binding)>) -> String {
    parts.map(|(name, it)| format!("{name}: {}", describe(it))).collect::<Vec<_>>().join("; ")
}

impl Entry {
    fn of_key(place: String, key: &KeyBinding) -> Entry {
        let content = key.plain().map_or_else(|| describe_all(key.gestures()), describe);
        let needs_approval = key.gestures().any(|(_, it)| it.action.needs_approval());
        Entry { place, content: labelled(key.label.as_ref(), content), needs_approval }
    }

    fn of_wheel(place: String, wheel: &Wheel) -> Entry {
        let sides = [("cw", &wheel.cw), ("ccw", &wheel.ccw)];
        let mut content =
            describe_all(sides.into_iter().filter_map(|(name, it)| Some((name, it.as_ref()?))));
        if (wheel.divisor, wheel.acceleration) != (1, 1) {
            content += &format!("; divisor {}, acceleration {}", wheel.divisor, wheel.acceleration);
        }
        let needs_approval = wheel.sides().any(|side| side.action.needs_approval());
        Entry { place, content: labelled(wheel.label.as_ref(), content), needs_approval }
    }
}

impl Change {
    fn between(before: Option<&Entry>, after: Option<&Entry>) -> Change {
        let content = |it: Option<&Entry>| it.map_or(UNBOUND, |it| &it.content).to_owned();
        Change {
            place: after.or(before).map(|it| it.place.clone()).unwrap_or_default(),
            before: content(before),
            after: content(after),
            needs_approval: after.is_some_and(|it| it.needs_approval),
        }
    }

    pub fn of_wheel(place: String, before: Option<&Wheel>, after: Option<&Wheel>) -> Change {
        let [before, after] = [before, after].map(|it| Some(Entry::of_wheel(place.clone(), it?)));
        Change::between(before.as_ref(), after.as_ref())
    }

    pub fn lines(&self) -> [String; 2] {
        let Change { place, before, after, .. } = self;
        [format!("{place}, before: {before}"), format!("{place}, after: {after}")]
    }
}

impl Keymap {
    /// All bindings, under map keys that stay the same when a layer is moved or renamed.
    fn entries(&self) -> BTreeMap<String, Entry> {
        let mut all = BTreeMap::new();
        let mut add = |scope: String, place: String, bindings: &Bindings| {
            let keys = bindings
                .keys
                .iter()
                .map(|(key, it)| (key, Entry::of_key(format!("{key} {place}"), it)));
            let wheels = bindings.wheels.iter().map(|(wheel, modes)| {
                let place = format!("the {wheel} {place}");
                (
                    wheel,
                    Entry { place, content: format!("the modes {modes:?}"), needs_approval: false },
                )
            });
            for (control, entry) in keys.chain(wheels) {
                // Two profiles may be for the same apps.
                let keys = (0..).map(|twin| format!("{scope} {control} {twin}"));
                let free = keys.into_iter().find(|key| !all.contains_key(key));
                all.insert(free.unwrap_or_default(), entry);
            }
        };
        add("all".to_owned(), "on every layer".to_owned(), &self.everywhere);
        for layer in &self.layers {
            add(
                format!("layer {}", layer.id),
                format!("on layer {:?}", layer.name),
                &layer.bindings,
            );
        }
        for app in &self.apps {
            let layer = app.layer.map(|index| &self.layers[index]);
            let on = layer.map_or("every layer".to_owned(), |it| format!("layer {:?}", it.name));
            let scope = format!("app {:?} {:?}", app.matches, layer.map(|it| it.id));
            add(scope, format!("on {on} in {:?}", app.matches.join(", ")), &app.bindings);
        }
        let wheels = self.wheels.iter();
        all.extend(wheels.map(|(name, it)| {
            (format!("wheel {name}"), Entry::of_wheel(format!("the wheel mode {name:?}"), it))
        }));
        all
    }

    /// Lists the differences, with those that need approval first so that none is overlooked.
    pub fn changes_to(&self, new: &Keymap) -> Vec<Change> {
        let before = self.entries();
        let after = new.entries();
        let gone = before.keys().filter(|key| !after.contains_key(*key));
        let all =
            after.keys().chain(gone).map(|key| Change::between(before.get(key), after.get(key)));
        let mut changes: Vec<Change> = all.filter(|it| it.before != it.after).collect();
        changes.sort_by_key(|change| !change.needs_approval);
        changes
    }
}
