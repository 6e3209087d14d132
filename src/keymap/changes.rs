//! Diffs two keymaps key by key, producing the text that the user is asked to approve.

use std::collections::BTreeMap;

use super::{Binding, Bindings, KeyBinding, Keymap, Wheel};

const UNBOUND: &str = "nothing";

#[derive(Clone, Debug, PartialEq)]
pub struct KeymapChange {
    /// Such as `K5 on layer "Edit"`.
    location: String,
    before: String,
    after: String,
    pub needs_approval: bool,
}

struct DiffEntry {
    location: String,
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

impl DiffEntry {
    fn of_key(place: String, key: &KeyBinding) -> DiffEntry {
        let content = key.plain().map_or_else(|| describe_all(key.gestures()), describe);
        let needs_approval = key.gestures().any(|(_, it)| it.action.needs_approval());
        DiffEntry {
            location: place,
            content: labelled(key.label.as_ref(), content),
            needs_approval,
        }
    }

    fn of_wheel(place: String, wheel: &Wheel) -> DiffEntry {
        let sides = [("cw", &wheel.cw), ("ccw", &wheel.ccw)];
        let mut content =
            describe_all(sides.into_iter().filter_map(|(name, it)| Some((name, it.as_ref()?))));
        if (wheel.divisor, wheel.acceleration) != (1, 1) {
            content += &format!("; divisor {}, acceleration {}", wheel.divisor, wheel.acceleration);
        }
        let needs_approval = wheel.bindings().any(|side| side.action.needs_approval());
        DiffEntry {
            location: place,
            content: labelled(wheel.label.as_ref(), content),
            needs_approval,
        }
    }
}

impl KeymapChange {
    fn between(before: Option<&DiffEntry>, after: Option<&DiffEntry>) -> KeymapChange {
        let content = |it: Option<&DiffEntry>| it.map_or(UNBOUND, |it| &it.content).to_owned();
        KeymapChange {
            location: after.or(before).map(|it| it.location.clone()).unwrap_or_default(),
            before: content(before),
            after: content(after),
            needs_approval: after.is_some_and(|it| it.needs_approval),
        }
    }

    pub fn of_wheel(place: String, before: Option<&Wheel>, after: Option<&Wheel>) -> KeymapChange {
        let [before, after] =
            [before, after].map(|it| Some(DiffEntry::of_wheel(place.clone(), it?)));
        KeymapChange::between(before.as_ref(), after.as_ref())
    }

    pub fn lines(&self) -> [String; 2] {
        let KeymapChange { location: place, before, after, .. } = self;
        [format!("{place}, before: {before}"), format!("{place}, after: {after}")]
    }
}

impl Keymap {
    /// All bindings, under map keys that stay the same when a layer is moved or renamed.
    fn entries(&self) -> BTreeMap<String, DiffEntry> {
        let mut all = BTreeMap::new();
        let mut add = |scope: String, place: String, bindings: &Bindings| {
            let keys = bindings
                .keys
                .iter()
                .map(|(key, it)| (key, DiffEntry::of_key(format!("{key} {place}"), it)));
            let wheels = bindings.wheels.iter().map(|(wheel, modes)| {
                let place = format!("the {wheel} {place}");
                (
                    wheel,
                    DiffEntry {
                        location: place,
                        content: format!("the modes {modes:?}"),
                        needs_approval: false,
                    },
                )
            });
            for (control, entry) in keys.chain(wheels) {
                // Two profiles may be for the same apps.
                let keys = (0..).map(|twin| format!("{scope} {control} {twin}"));
                let free = keys.into_iter().find(|key| !all.contains_key(key));
                all.insert(free.unwrap_or_default(), entry);
            }
        };
        add("all".to_owned(), "on every layer".to_owned(), &self.global);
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
            (format!("wheel {name}"), DiffEntry::of_wheel(format!("the wheel mode {name:?}"), it))
        }));
        all
    }

    /// Lists the differences, with those that need approval first so that none is overlooked.
    pub fn changes_to(&self, new: &Keymap) -> Vec<KeymapChange> {
        let before = self.entries();
        let after = new.entries();
        let gone = before.keys().filter(|key| !after.contains_key(*key));
        let all = after
            .keys()
            .chain(gone)
            .map(|key| KeymapChange::between(before.get(key), after.get(key)));
        let mut changes: Vec<KeymapChange> = all.filter(|it| it.before != it.after).collect();
        changes.sort_by_key(|change| !change.needs_approval);
        changes
    }
}
