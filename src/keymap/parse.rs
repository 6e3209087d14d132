//! Reads bindings and wheels. The config file and `set_wheel_binding` take the same shapes.

use std::time::Duration;

use super::node::Table;
use super::{
    Action, Binding, Button, Direction, KeyBinding, Mistake, Node, Program, Switch, Verb, Wheel,
};
use crate::keys::{Chord, Key, KeyError};
use crate::words::{choose_from, shorten};

const MAX_TEXT_CHARS: usize = 4096;
const MAX_ARGUMENTS: usize = 256;
const MAX_LABEL_CHARS: usize = 80;
const MAX_STEPS: usize = 256;
const MAX_WAIT_MS: u64 = 60_000;
const DEFAULT_TIME_LIMIT_MS: u64 = 10_000;
const MAX_TIME_LIMIT_MS: u64 = 3_600_000;
const ON_ANY_BINDING: [&str; 3] = ["label", "repeat", "when_locked"];
const GESTURES: [&str; 3] = ["tap", "hold", "double"];

/// What a binding may refer to.
#[derive(Default)]
pub struct Names {
    pub layers: Vec<String>,
    /// In lower case.
    pub wheels: Vec<String>,
}

type ReadAction = fn(&Node, &Table, &Names) -> Result<Action, Mistake>;

/// Each kind of action: the field that names it, the fields that may go with it, and its reader.
#[rustfmt::skip]
const KINDS: &[(&str, &[&str], ReadAction)] = &[
    ("chord", &[], |node, _, _| chord(node)),
    ("text", &[], |node, _, _| text(node)),
    ("scroll", &["lines"], |node, table, _| scroll(node, table)),
    ("mouse", &["clicks"], |node, table, _| mouse(node, table)),
    ("run", &["timeout_ms", "detach"], |node, table, _| with_limit(Program::read(node)?, node, table)),
    ("steps", &[], |node, _, names| steps(node, names)),
    ("do", &[], |node, _, _| node.choice("verb", Verb::NAMES).map(Action::Verb)),
    ("layer", &[], |node, _, names| names.switch(Switch::Go, node)),
    ("hold_layer", &[], |node, _, names| names.switch(Switch::Hold, node)),
    ("toggle_layer", &[], |node, _, names| names.switch(Switch::Toggle, node)),
    ("hold_wheel", &[], |node, _, names| names.wheel(node).map(Action::Wheel)),
    ("agent", &[], |node, _, _| Ok(Action::Agent(shorten(content(node)?, MAX_LABEL_CHARS)))),
    // The shortcut-remote adapter's shapes.
    ("applescript", &[], |node, _, _| Ok(Action::AppleScript(content(node)?.to_owned()))),
    ("command", &["args", "timeout_ms", "detach"], |node, table, _| command(node, table)),
    ("mac_code", &["modifiers"], |node, table, _| mac_code(node, table)),
];

impl Names {
    /// The index of the layer with this number, or else with this name.
    pub fn layer_index(&self, layer: &str) -> Option<usize> {
        let layer = layer.trim().to_lowercase();
        let numbered = layer.parse().ok().filter(|it| (1..=self.layers.len()).contains(it));
        let named = || self.layers.iter().position(|name| name.to_lowercase() == layer);
        numbered.map(|number: usize| number - 1).or_else(named)
    }

    pub fn layer(&self, node: &Node) -> Result<usize, Mistake> {
        let given = node.word();
        self.layer_index(&given).ok_or_else(|| {
            let hint = format!(
                "use 1 to {}, or a name; {}",
                self.layers.len(),
                choose_from(&given, &self.layers)
            );
            node.mistake(format!("there is no layer `{}`", shorten(&given, 40)), hint)
        })
    }

    fn switch(&self, switch: Switch, node: &Node) -> Result<Action, Mistake> {
        self.layer(node).map(|_| Action::Layer(switch, node.word().to_lowercase()))
    }

    pub fn wheel(&self, node: &Node) -> Result<String, Mistake> {
        let name = node.text()?.trim();
        self.wheels.iter().find(|it| **it == name.to_lowercase()).cloned().ok_or_else(|| {
            let name = shorten(name, 40);
            let hint = match self.wheels.is_empty() {
                true => format!("add a [wheels.{name}] section"),
                false => choose_from(&name, &self.wheels),
            };
            node.mistake(format!("there is no wheel `{name}`"), hint)
        })
    }
}

impl Binding {
    pub fn fields() -> Vec<&'static str> {
        let fields = KINDS.iter().flat_map(|(kind, options, _)| [kind].into_iter().chain(*options));
        let mut known: Vec<&str> = fields.copied().chain(ON_ANY_BINDING).collect();
        known.sort_unstable();
        known.dedup();
        known
    }

    fn read(node: &Node, names: &Names) -> Result<Binding, Mistake> {
        if !node.value.is_object() {
            return chord(node).map(Binding::from);
        }
        let table = node.table(&Binding::fields())?;
        let found = KINDS.iter().find_map(|kind| Some((kind, table.get(kind.0)?)));
        let Some((&(kind, options, read), value)) = found else {
            let kinds: Vec<&str> = KINDS.iter().map(|kind| kind.0).collect();
            let hint = format!("give it one of: {}", kinds.join(", "));
            return Err(node.mistake("this binding has no action", hint));
        };
        let belongs =
            |name: &str| name == kind || ON_ANY_BINDING.contains(&name) || options.contains(&name);
        if let Some((name, stray)) = table.fields().find(|(name, _)| !belongs(name)) {
            let message = format!("`{name}` does not go with `{kind}`");
            return Err(stray.misnamed(message, "a binding has one action; remove one of the two"));
        }
        let [repeats, when_locked] = ["repeat", "when_locked"].map(|it| table.read(it, Node::flag));
        let binding = Binding {
            action: read(value, &table, names)?,
            label: table.read("label", label)?,
            repeats: repeats? == Some(true),
            when_locked: when_locked? == Some(true),
        };
        if binding.repeats && !is_step(&binding.action) {
            return Err(node.mistake(format!("`{kind}` cannot repeat"), "remove `repeat`"));
        }
        Ok(binding)
    }

    /// For a tick, a tap or a step, none of which has a key that stays down.
    fn read_brief(node: &Node, names: &Names) -> Result<Binding, Mistake> {
        let binding = Binding::read(node, names)?;
        if binding.repeats
            || matches!(binding.action, Action::Layer(Switch::Hold, _) | Action::Wheel(_))
        {
            let message = "this lasts as long as a key is held, and none is held here";
            return Err(node.mistake(message, "bind it to a key of its own, or to a key's `hold`"));
        }
        Ok(binding)
    }

    /// Whether a field of this name makes a binding of its own, rather than adjusting one.
    pub fn is_action_field(name: &str) -> bool {
        KINDS.iter().any(|kind| kind.0.eq_ignore_ascii_case(name.trim()))
    }
}

impl KeyBinding {
    pub fn read(node: &Node, names: &Names) -> Result<KeyBinding, Mistake> {
        let table = node
            .value
            .is_object()
            .then(|| node.table(&[&Binding::fields()[..], &GESTURES].concat()));
        let has_gesture = |table: &Table| GESTURES.iter().any(|it| table.get(it).is_some());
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
            return Err(stray.misnamed(message, "move it inside the gesture that it is for"));
        }
        let hold = table.read("hold", |node| Binding::read(node, names))?;
        let read_tap = if hold.is_some() { Binding::read_brief } else { Binding::read };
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

    pub fn read(node: &Node, names: &Names) -> Result<Wheel, Mistake> {
        let table = node.table(&Wheel::FIELDS)?;
        let wheel = Wheel {
            label: table.read("label", label)?,
            cw: table.read("cw", |node| Binding::read_brief(node, names))?,
            ccw: table.read("ccw", |node| Binding::read_brief(node, names))?,
            divisor: table.read("divisor", |node| node.number(1..=100))?.unwrap_or(1),
            acceleration: table.read("acceleration", |node| node.number(1..=10))?.unwrap_or(1),
        };
        if wheel.sides().next().is_none() {
            return Err(node.mistake("this wheel has no action", "give it `cw`, `ccw` or both"));
        }
        Ok(wheel)
    }
}

impl Program {
    /// Reads an argv such as `["notify-send", "hello"]`, with the default time limit.
    pub fn read(node: &Node) -> Result<Program, Mistake> {
        let argv = arguments(node, "the program and each argument apart: [\"echo\", \"hi\"]")?;
        match argv.split_first() {
            Some((name, args)) if !name.trim().is_empty() => Ok(Program::new(name, args.to_vec())),
            _ => Err(node.mistake("no program is named", "start the list with the program")),
        }
    }

    pub fn new(name: &str, args: Vec<String>) -> Program {
        let limit = Some(Duration::from_millis(DEFAULT_TIME_LIMIT_MS));
        Program { name: name.to_owned(), args, limit }
    }
}

fn label(node: &Node) -> Result<String, Mistake> {
    Ok(shorten(node.text()?, MAX_LABEL_CHARS))
}

/// Text that is bounded and that an OS can take as an argument.
fn bounded<'a>(node: &Node<'a>) -> Result<&'a str, Mistake> {
    let text = node.text()?;
    if text.chars().count() > MAX_TEXT_CHARS {
        let message = format!("this is longer than {MAX_TEXT_CHARS} characters");
        return Err(
            node.mistake(message, "shorten it, or move it into a script and run the script")
        );
    }
    if text.contains('\0') {
        return Err(node.mistake("this holds a NUL character", "remove it"));
    }
    Ok(text)
}

fn content<'a>(node: &Node<'a>) -> Result<&'a str, Mistake> {
    match bounded(node)? {
        "" => Err(node.mistake("this is empty", "fill it in, or remove the binding")),
        text => Ok(text),
    }
}

fn arguments(node: &Node, example: &str) -> Result<Vec<String>, Mistake> {
    let items = node.items(example)?;
    if items.len() > MAX_ARGUMENTS {
        let message = format!("more than {MAX_ARGUMENTS} arguments");
        return Err(node.mistake(message, "move them into a script and run the script"));
    }
    items.iter().map(|item| bounded(item).map(str::to_owned)).collect()
}

fn chord(node: &Node) -> Result<Action, Mistake> {
    let chord = bounded(node)?.parse();
    chord.map(Action::Chord).map_err(|error| key_mistake(node, &error))
}

fn key_mistake(node: &Node, error: &KeyError) -> Mistake {
    node.mistake(error.to_string(), error.hint())
}

fn text(node: &Node) -> Result<Action, Mistake> {
    let text = content(node)?.replace("\r\n", "\n");
    match text.chars().find(|&c| c.is_control() && c != '\n' && c != '\t') {
        Some(control) => Err(node.mistake(
            format!("the control character {control:?} cannot be typed"),
            "only newline and tab can; press other keys with a chord",
        )),
        None => Ok(Action::Text(text)),
    }
}

fn scroll(node: &Node, table: &Table) -> Result<Action, Mistake> {
    let lines = table.read("lines", |lines| lines.number(1..=100))?;
    Ok(Action::Scroll(node.choice("direction", Direction::NAMES)?, lines.unwrap_or(1)))
}

fn mouse(node: &Node, table: &Table) -> Result<Action, Mistake> {
    let clicks = table.read("clicks", |clicks| clicks.number(1..=3))?;
    Ok(Action::Mouse(node.choice("button", Button::NAMES)?, clicks.unwrap_or(1)))
}

fn is_step(action: &Action) -> bool {
    use Action::*;
    matches!(action, Chord(_) | Text(_) | Scroll(..) | Mouse(..) | Run(_) | AppleScript(_))
}

fn steps(node: &Node, names: &Names) -> Result<Action, Mistake> {
    let items = node.items("[\"primary+s\", { wait_ms = 100 }, \"f5\"]")?;
    let (mut steps, mut pause) = (Vec::new(), Duration::ZERO);
    for item in &items {
        if item.entries().is_ok_and(|all| all.iter().any(|it| it.0.eq_ignore_ascii_case("wait_ms")))
        {
            let wait =
                item.table(&["wait_ms"])?.read("wait_ms", |it| it.number(0..=MAX_WAIT_MS))?;
            pause += Duration::from_millis(wait.unwrap_or(0));
            continue;
        }
        let action =
            Some(Binding::read_brief(item, names)?.action).filter(is_step).ok_or_else(|| {
                item.mistake(
                    "this cannot be a step",
                    "use a chord, text, scroll, mouse, run or wait_ms",
                )
            })?;
        steps.push((std::mem::take(&mut pause), action));
    }
    if steps.is_empty() || items.len() > MAX_STEPS {
        let message = format!("a macro has 1 to {MAX_STEPS} steps, and not all of them waits");
        return Err(node.mistake(message, "add or remove steps"));
    }
    Ok(Action::Macro(steps))
}

fn command(node: &Node, table: &Table) -> Result<Action, Mistake> {
    let args =
        table.read("args", |args| arguments(args, "each argument apart: [\"-n\", \"1\"]"))?;
    with_limit(Program::new(content(node)?, args.unwrap_or_default()), node, table)
}

fn with_limit(program: Program, node: &Node, table: &Table) -> Result<Action, Mistake> {
    let detach = table.read("detach", Node::flag)?.unwrap_or(false);
    let limit = match table.read("timeout_ms", |limit| limit.number(1..=MAX_TIME_LIMIT_MS))? {
        Some(_) if detach => {
            let message = "a detached program has no time limit";
            return Err(node.mistake(message, "remove `detach` or `timeout_ms`"));
        }
        Some(ms) => Some(Duration::from_millis(ms)),
        None => program.limit.filter(|_| !detach),
    };
    Ok(Action::Run(Program { limit, ..program }))
}

fn mac_code(node: &Node, table: &Table) -> Result<Action, Mistake> {
    // Command becomes `primary`, so that a Mac shortcut keeps its meaning on other systems.
    const MODIFIERS: &[(&str, &str)] =
        &[("command", "primary"), ("option", "alt"), ("control", "ctrl"), ("shift", "shift")];
    let code = node.number(0..=255)?;
    let key = Key::from_mac_code(code).ok_or_else(|| {
        node.mistake(format!("no key has the Mac code {code}"), "name the key with `chord` instead")
    })?;
    let mut keys = Vec::new();
    for item in table.read("modifiers", |list| list.items("[\"command\"]"))?.unwrap_or_default() {
        keys.extend(Key::from_name(item.choice("modifier", MODIFIERS)?));
    }
    keys.push(key);
    Chord::new(keys).map(Action::Chord).map_err(|error| key_mistake(node, &error))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn read(value: Value) -> Result<String, String> {
        let names = Names { layers: vec!["Edit".into(), "Draw".into()], wheels: vec![] };
        let binding = KeyBinding::read(&Node::root(&value), &names);
        binding.map(|binding| binding.describe()).map_err(|mistake| mistake.message)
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
            (json!({"command": "a", "args": ["b"], "label": "x"}), r#"run "a" "b" (up to 10 s)"#),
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
        #![proptest_config(crate::testing::seeded())]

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
