//! Reads bindings and wheels. The config file and the operations take the same shapes.

use super::kinds::{KINDS, chord, is_step, label};
use super::{
    Binding, FieldTable, KeyAction, KeyBinding, KeymapNames, LayerSwitch, ParseError, ValueNode,
    Wheel,
};

const COMMON_FIELDS: [&str; 3] = ["label", "repeat", "when_locked"];
const GESTURES: [&str; 3] = ["tap", "hold", "double"];

impl Binding {
    pub fn fields() -> Vec<&'static str> {
        let fields = KINDS.iter().flat_map(|(kind, options, _)| [kind].into_iter().chain(*options));
        let mut known: Vec<&str> = fields.copied().chain(COMMON_FIELDS).collect();
        known.sort_unstable();
        known.dedup();
        known
    }

    fn read(node: &ValueNode, names: &KeymapNames) -> Result<Binding, ParseError> {
        if !node.value.is_object() {
            return chord(node).map(Binding::from);
        }
        let table = node.table(&Binding::fields())?;
        let found = KINDS.iter().find_map(|kind| Some((kind, table.get(kind.0)?)));
        let Some((&(kind, options, read), value)) = found else {
            let kinds: Vec<&str> = KINDS.iter().map(|kind| kind.0).collect();
            let hint = format!("give it one of: {}", kinds.join(", "));
            return Err(node.error("this binding has no action", hint));
        };
        let belongs =
            |name: &str| name == kind || COMMON_FIELDS.contains(&name) || options.contains(&name);
        if let Some((name, stray)) = table.fields().find(|(name, _)| !belongs(name)) {
            let message = format!("`{name}` does not go with `{kind}`");
            return Err(
                stray.name_error(message, "a binding has one action; remove one of the two")
            );
        }
        let [repeats, when_locked] =
            ["repeat", "when_locked"].map(|it| table.read(it, ValueNode::flag));
        let binding = Binding {
            action: read(value, &table, names)?,
            label: table.read("label", label)?,
            repeats: repeats? == Some(true),
            when_locked: when_locked? == Some(true),
        };
        if binding.repeats && !is_step(&binding.action) {
            return Err(node.error(format!("`{kind}` cannot repeat"), "remove `repeat`"));
        }
        Ok(binding)
    }

    /// Reads a binding for a wheel tick, a tap or a macro step, where no key stays down.
    pub(super) fn read_momentary(
        node: &ValueNode,
        names: &KeymapNames,
    ) -> Result<Binding, ParseError> {
        let binding = Binding::read(node, names)?;
        if binding.repeats
            || matches!(
                binding.action,
                KeyAction::Layer(LayerSwitch::Hold, _) | KeyAction::Wheel(_)
            )
        {
            let message = "this lasts as long as a key is held, and none is held here";
            return Err(node.error(message, "bind it to a key of its own, or to a key's `hold`"));
        }
        Ok(binding)
    }

    /// Whether a field of this name makes a binding of its own, rather than adjusting one.
    pub fn is_action_field(name: &str) -> bool {
        KINDS.iter().any(|kind| kind.0.eq_ignore_ascii_case(name.trim()))
    }
}

impl KeyBinding {
    pub fn read(node: &ValueNode, names: &KeymapNames) -> Result<KeyBinding, ParseError> {
        let table = node
            .value
            .is_object()
            .then(|| node.table(&[&Binding::fields()[..], &GESTURES].concat()));
        let has_gesture = |table: &FieldTable| GESTURES.iter().any(|it| table.get(it).is_some());
        let Some(table) = table.transpose()?.filter(has_gesture) else {
            return Ok(KeyBinding {
                tap: Some(Binding::read(node, names)?),
                ..KeyBinding::default()
            });
        };
        if let Some((name, stray)) =
            table.fields().find(|it| it.0 != "label" && !GESTURES.contains(&it.0))
        {
            let message = format!("`{name}` does not go beside `tap`, `hold` or `double`");
            return Err(stray.name_error(message, "move it inside the gesture that it is for"));
        }
        let hold = table.read("hold", |node| Binding::read(node, names))?;
        let read_tap = if hold.is_some() { Binding::read_momentary } else { Binding::read };
        Ok(KeyBinding {
            tap: table.read("tap", |node| read_tap(node, names))?,
            double: table.read("double", |node| Binding::read(node, names))?,
            label: table.read("label", label)?,
            hold,
        })
    }
}

impl Wheel {
    pub const FIELDS: [&str; 5] = ["cw", "ccw", "label", "divisor", "acceleration"];

    pub fn read(node: &ValueNode, names: &KeymapNames) -> Result<Wheel, ParseError> {
        let table = node.table(&Wheel::FIELDS)?;
        let wheel = Wheel {
            label: table.read("label", label)?,
            cw: table.read("cw", |node| Binding::read_momentary(node, names))?,
            ccw: table.read("ccw", |node| Binding::read_momentary(node, names))?,
            divisor: table.read("divisor", |node| node.number(1..=100))?.unwrap_or(1),
            acceleration: table.read("acceleration", |node| node.number(1..=10))?.unwrap_or(1),
        };
        if wheel.bindings().next().is_none() {
            return Err(node.error("this wheel has no action", "give it `cw`, `ccw` or both"));
        }
        Ok(wheel)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn read(value: Value) -> Result<String, String> {
        let names = KeymapNames { layers: vec!["Edit".into(), "Draw".into()], wheels: vec![] };
        let binding = KeyBinding::read(&ValueNode::root(&value), &names);
        binding.map(|binding| binding.describe()).map_err(|error| error.message)
    }

    /// Approvals are stored as hashes of these very lines.
    #[test]
    fn each_shape_reads_as_its_exact_content() {
        for (shape, content) in [
            (json!("Ctrl+Z"), "ctrl+z"),
            (json!({"text": "a\r\nb\u{202e}"}), r#"type "a\nb\u{202e}""#),
            (json!({"Scroll": "Down", "lines": 3}), "scroll down 3"),
            (json!({"run": ["a b", "c"], "timeout_ms": 250}), r#"run "a b" "c" (up to 0.25 s)"#),
            (json!({"run": ["gimp"], "detach": true}), r#"run "gimp" (detached)"#),
            (json!({"command": "a", "args": ["b"], "label": "x"}), r#"run "a" "b""#),
            (json!({"applescript": "beep"}), r#"applescript "beep""#),
            (json!({"mac_code": 30, "modifiers": ["control", "shift"]}), "ctrl+shift+]"),
            (json!({"mac_code": 53, "modifiers": null}), "escape"),
            (json!({"do": "next_layer"}), "next_layer"),
            (
                json!({"steps": ["f5", {"wait_ms": 9}, {"text": "a"}]}),
                r#"play f5, then wait 9 ms, then type "a""#,
            ),
            (
                json!({"tap": {"mouse": "left"}, "hold": {"hold_layer": "DRAW"}}),
                "tap: left button; hold: hold layer draw",
            ),
        ] {
            assert_eq!(read(shape).unwrap(), content);
        }
    }

    #[test]
    fn command_on_a_mac_code_is_the_primary_modifier() {
        assert_eq!(
            read(json!({"mac_code": 6, "modifiers": ["command"]})),
            read(json!("primary+z"))
        );
    }

    #[test]
    fn each_mistake_names_its_cause() {
        for (shape, message) in [
            (json!({"label": "x"}), "this binding has no action"),
            (json!({"text": "a", "run": ["b"]}), "`run` does not go with `text`"),
            (json!({"run": "ls -l"}), r#"expected a list, found "ls -l""#),
            (json!({"layer": 3}), "there is no layer `3`"),
            (json!({"hodl": "a"}), "unknown field `hodl`"),
            (json!({"do": "voice", "repeat": true}), "`do` cannot repeat"),
            (json!({"steps": [{"steps": ["a"]}]}), "this cannot be a step"),
            (
                json!({"chord": "a", "hold": "b"}),
                "`chord` does not go beside `tap`, `hold` or `double`",
            ),
            (json!({"run": []}), "no program is named"),
            (json!({"text": "\u{7}"}), r"the control character '\u{7}' cannot be typed"),
            (json!({"text": "x".repeat(4097)}), "this is longer than 4096 characters"),
            (json!({"mac_code": 6, "modifiers": ["x} & do"]}), "unknown modifier `x} & do`"),
            (json!({"mac_code": 200}), "no key has the Mac code 200"),
            (json!({"do": "voice", "DO": "voice"}), "`do` and `DO` are the same name"),
        ] {
            assert_eq!(read(shape).unwrap_err(), message);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded_config())]

        #[test]
        fn different_argvs_never_read_the_same(
            a in prop::collection::vec("[a\" \\\\]{1,3}", 1..3),
            b in prop::collection::vec("[a\" \\\\]{1,3}", 1..3),
        ) {
            if let (Ok(first), Ok(second)) = (read(json!({"run": a})), read(json!({"run": b}))) {
                prop_assert_eq!(first == second, a == b);
            }
        }
    }
}
