//! Reads bindings and wheels. The config file and `set_wheel_binding` take the same shapes.

use std::time::Duration;

use super::node::Table;
use super::{Action, Binding, Direction, Mistake, Node, Program, Verb, Wheel};
use crate::keys::{Chord, Key, KeyError};
use crate::words::shorten;

const MAX_TEXT_CHARS: usize = 4096;
const MAX_ARGUMENTS: usize = 256;
const MAX_LABEL_CHARS: usize = 80;
const DEFAULT_TIME_LIMIT_MS: u64 = 10_000;
const MAX_TIME_LIMIT_MS: u64 = 3_600_000;

type ReadAction = fn(&Node, &Table) -> Result<Action, Mistake>;

/// Each kind of action: the field that names it, the fields that may go with it, and its reader.
const KINDS: &[(&str, &[&str], ReadAction)] = &[
    ("chord", &[], |node, _| chord(node)),
    ("text", &[], text),
    ("scroll", &["lines"], scroll),
    ("run", &["timeout_ms", "detach"], run),
    ("do", &[], verb),
    // The shortcut-remote adapter's shapes.
    ("applescript", &[], |node, _| Ok(Action::AppleScript(content(node)?.to_owned()))),
    ("command", &["args", "timeout_ms", "detach"], command),
    ("mac_code", &["modifiers"], mac_code),
];

impl Binding {
    pub fn read(node: &Node) -> Result<Binding, Mistake> {
        if !node.value.is_object() {
            return chord(node).map(Binding::from);
        }
        let fields = KINDS.iter().flat_map(|(kind, options, _)| [kind].into_iter().chain(*options));
        let mut known: Vec<&str> = fields.copied().chain(["label"]).collect();
        known.sort_unstable();
        known.dedup();
        let table = node.table(&known)?;

        let found = KINDS.iter().find_map(|kind| Some((kind, table.get(kind.0)?)));
        let Some((&(kind, options, read), value)) = found else {
            let kinds: Vec<&str> = KINDS.iter().map(|kind| kind.0).collect();
            let hint = format!("give it one of: {}", kinds.join(", "));
            return Err(node.mistake("this binding has no action", hint));
        };
        let belongs = |name: &str| name == kind || name == "label" || options.contains(&name);
        if let Some((name, stray)) = table.fields().find(|(name, _)| !belongs(name)) {
            let message = format!("`{name}` does not go with `{kind}`");
            return Err(stray.misnamed(message, "a binding has one action; remove one of the two"));
        }
        Ok(Binding { action: read(value, &table)?, label: table.read("label", label)? })
    }

    /// Whether a field of this name makes a binding of its own, rather than adjusting one.
    pub fn is_action_field(name: &str) -> bool {
        KINDS.iter().any(|kind| kind.0.eq_ignore_ascii_case(name.trim()))
    }
}

impl Wheel {
    pub fn read(node: &Node) -> Result<Wheel, Mistake> {
        let table = node.table(&["cw", "ccw", "label"])?;
        let wheel = Wheel {
            label: table.read("label", label)?,
            cw: table.read("cw", Binding::read)?,
            ccw: table.read("ccw", Binding::read)?,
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

fn text(node: &Node, _: &Table) -> Result<Action, Mistake> {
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

fn verb(node: &Node, _: &Table) -> Result<Action, Mistake> {
    node.choice("verb", Verb::NAMES).map(Action::Verb)
}

fn run(node: &Node, table: &Table) -> Result<Action, Mistake> {
    with_limit(Program::read(node)?, node, table)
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
        let binding = Binding::read(&Node::root(&value));
        binding.map(|binding| binding.action.to_string()).map_err(|mistake| mistake.message)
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
