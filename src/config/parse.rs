//! Turns the file's text into a `Config`, finding as many mistakes as it can in one pass. Pure.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::{Approvals, Config, Rejected, desktop, voice};
use crate::keymap::{Binding, Keymap, Keys, Layer, Mistake, Node, Program, Table, Wheel};
use crate::words::{choose_from, shorten};

const VERSION: u64 = 1;
const MAX_LAYERS: usize = 16;
#[rustfmt::skip]
const SECTIONS: &[&str] = &[
    "version", "keys", "layers", "wheels", "sound", "approvals", "helm", "board", "voice",
    "desktop", "vision", "trace",
];

pub fn parse(text: &str, pad_keys: &[String]) -> Result<Config, Rejected> {
    let text = text.trim_start_matches('\u{feff}');
    let document: Value = toml::from_str(text).map_err(|error| Rejected::syntax(text, &error))?;
    // An editor empties the file for a moment as it saves.
    if document.as_object().is_some_and(|sections| sections.is_empty()) {
        let hint = "write `version = 1`, or delete it and restart to get the default config";
        return Err(Rejected::whole("the file is empty".to_owned(), hint));
    }
    let mut reader = Reader { pad_keys, mistakes: Vec::new() };
    let config = reader.config(&Node::root(&document));
    match reader.note(config) {
        Some(config) if reader.mistakes.is_empty() => Ok(config),
        _ => Err(Rejected::mistakes(text, reader.mistakes)),
    }
}

/// Wheels by lower-case name. One with a mistake is still known, so it is reported only once.
type Wheels = BTreeMap<String, Option<Wheel>>;

struct Reader<'a> {
    pad_keys: &'a [String],
    mistakes: Vec<Mistake>,
}

impl Reader<'_> {
    fn note<T>(&mut self, result: Result<T, Mistake>) -> Option<T> {
        result.map_err(|mistake| self.mistakes.push(mistake)).ok()
    }

    /// Reads a part that may be left out, and carries on without it after a mistake.
    fn part<T: Default>(
        &mut self,
        node: Option<&Node>,
        read: impl FnOnce(&mut Self, &Node) -> Result<T, Mistake>,
    ) -> T {
        let result = node.map(|node| read(self, node));
        result.and_then(|result| self.note(result)).unwrap_or_default()
    }

    fn config(&mut self, root: &Node) -> Result<Config, Mistake> {
        // First, since a newer file's sections would otherwise look like typing mistakes.
        let entries = root.entries()?;
        let mut versions = entries.iter().filter(|(name, _)| name.eq_ignore_ascii_case("version"));
        versions.try_for_each(|(_, node)| version(node))?;

        let file = root.table(SECTIONS)?;
        let keys = self.part(file.get("keys"), Self::keys);
        let wheels = self.part(file.get("wheels"), Self::wheels);
        let mut layers = self.part(file.get("layers"), |reader, node| reader.layers(node, &wheels));
        if layers.is_empty() {
            layers.push(Layer { name: "Layer 1".to_owned(), ..Layer::default() });
        }
        let tick_sound = self
            .part(file.get("sound"), |_, node| node.table(&["tick"])?.read("tick", Program::read));
        let nothing = Value::Object(Default::default());
        let approvals = self.approvals(file.get("approvals").unwrap_or(&Node::root(&nothing)))?;
        let halt_key = self.halt_key(&file, &approvals)?;
        let idle_seconds = self.part(file.get("board"), |_, node| {
            node.table(&["idle_close_s"])?.read("idle_close_s", |node| node.number(0..=86_400))
        });
        let board_idle_limit = idle_seconds.filter(|&seconds| seconds > 0).map(Duration::from_secs);
        let keymap = Arc::new(Keymap { keys, layers });
        let voice = self.part(file.get("voice"), |_, node| voice::read(node));
        let wheels = self.part(file.get("wheels"), |_, node| Ok(as_written(node)));
        let mut desktop = self.part(file.get("desktop"), |_, node| desktop::read(node));
        desktop.vision = self.part(file.get("vision"), |_, node| desktop::vision(node).map(Some));
        let trace = self.part(file.get("trace"), |_, node| desktop::trace(node));
        Ok(Config {
            keymap,
            wheels,
            voice,
            desktop,
            trace,
            tick_sound,
            approvals,
            halt_key,
            board_idle_limit,
        })
    }

    fn halt_key(&self, file: &Table, approvals: &Approvals) -> Result<String, Mistake> {
        let chosen = file.read("helm", |node| {
            node.table(&["halt_key"])?.read("halt_key", |node| self.pad_key(node.text()?, node))
        })?;
        let key = chosen.flatten().unwrap_or_else(|| "K8".to_owned());
        match file.get("helm").or(file.get("approvals")) {
            Some(node) if key == approvals.approve_key => Err(node.mistake(
                format!("{key} would both approve and halt"),
                "give `approve_key`, and `halt_key` under [helm], different keys",
            )),
            _ => Ok(key),
        }
    }

    fn pad_key(&self, name: &str, node: &Node) -> Result<String, Mistake> {
        let known = self.pad_keys.iter().find(|key| key.eq_ignore_ascii_case(name.trim()));
        known.cloned().ok_or_else(|| {
            let message = format!("the pad has no key `{}`", shorten(name, 40));
            node.mistake(message, format!("its keys are {}", self.pad_keys.join(", ")))
        })
    }

    fn keys(&mut self, table: &Node) -> Result<Keys, Mistake> {
        let mut keys = Keys::new();
        for (name, node) in table.entries()? {
            let key = self.pad_key(name, &node).map_err(|it| Mistake { in_name: true, ..it });
            keys.extend(self.note(key.and_then(|key| Ok((key, Binding::read(&node)?)))));
        }
        Ok(keys)
    }

    fn wheels(&mut self, table: &Node) -> Result<Wheels, Mistake> {
        let wheels = table.entries()?.into_iter().map(|(name, node)| {
            let wheel = self.note(Wheel::read(&node)).map(|wheel| Wheel {
                label: wheel.label.or_else(|| Some(shorten(name, 40))),
                ..wheel
            });
            (name.to_lowercase(), wheel)
        });
        Ok(wheels.collect())
    }

    fn layers(&mut self, list: &Node, wheels: &Wheels) -> Result<Vec<Layer>, Mistake> {
        let nodes = list.items("[[layers]], with double brackets, above each layer")?;
        if let Some(extra) = nodes.get(MAX_LAYERS) {
            return Err(extra.mistake(format!("more than {MAX_LAYERS} layers"), "remove some"));
        }
        let layers = nodes.iter().zip(1..).map(|(node, number)| {
            self.part(Some(node), |reader, node| reader.layer(node, number, wheels))
        });
        Ok(layers.collect())
    }

    fn layer(&mut self, node: &Node, number: usize, wheels: &Wheels) -> Result<Layer, Mistake> {
        let layer = node.table(&["name", "wheel", "keys"])?;
        let keys = self.part(layer.get("keys"), Self::keys);
        let wheel = self.part(layer.get("wheel"), |_, node| named_wheel(node, wheels));
        let name = layer.read("name", Node::text)?.map(|name| shorten(name, 40));
        let name = name.filter(|name| !name.is_empty());
        Ok(Layer { name: name.unwrap_or_else(|| format!("Layer {number}")), keys, wheel })
    }

    fn approvals(&self, node: &Node) -> Result<Approvals, Mistake> {
        let table = node.table(&["enabled", "approve_key", "deny_key"])?;
        let key = |field, default: &str| {
            let key = table.read(field, |node| self.pad_key(node.text()?, node))?;
            Ok(key.unwrap_or_else(|| default.to_owned()))
        };
        let (approve_key, deny_key) = (key("approve_key", "K7")?, key("deny_key", "K8")?);
        if approve_key == deny_key {
            let message = format!("{approve_key} would both approve and deny");
            return Err(node.mistake(message, "give `approve_key` and `deny_key` different keys"));
        }
        let enabled = table.read("enabled", Node::flag)?.unwrap_or(true);
        Ok(Approvals { enabled, approve_key, deny_key })
    }
}

fn as_written(wheels: &Node) -> BTreeMap<String, Value> {
    let labelled = |(name, node): (&str, Node)| {
        let mut fields = node.value.as_object().cloned().unwrap_or_default();
        let label = fields.keys().find(|field| field.trim().eq_ignore_ascii_case("label")).cloned();
        let label = label.and_then(|field| fields.shift_remove(&field));
        fields.insert("label".to_owned(), label.unwrap_or(name.into()));
        (name.to_owned(), fields.into())
    };
    wheels.entries().into_iter().flatten().map(labelled).collect()
}

fn version(node: &Node) -> Result<(), Mistake> {
    match node.number(1..=u64::from(u16::MAX))? {
        VERSION => Ok(()),
        newer => Err(node.mistake(
            format!("this config is version {newer}, and this padhelm reads version {VERSION}"),
            "upgrade padhelm",
        )),
    }
}

fn named_wheel(node: &Node, wheels: &Wheels) -> Result<Option<Wheel>, Mistake> {
    let name = node.text()?.trim();
    wheels.get(&name.to_lowercase()).cloned().ok_or_else(|| {
        let name = shorten(name, 40);
        let hint = match wheels.keys().collect::<Vec<_>>() {
            known if known.is_empty() => format!("add a [wheels.{name}] section"),
            known => choose_from(&name, &known),
        };
        node.mistake(format!("there is no wheel `{name}`"), hint)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::config::DEFAULT;
    use crate::keypad::Profile;

    fn read(text: &str) -> Result<Config, Rejected> {
        parse(text, &Profile::ack05().key_names())
    }

    fn problems(text: &str) -> Vec<String> {
        let problems = read(text).unwrap_err().problems().into_iter();
        problems
            .map(|it| format!("{}: {} ({})", it.line.unwrap_or(0), it.message, it.hint))
            .collect()
    }

    #[test]
    fn the_default_binds_every_key_on_four_layers() {
        let keymap = read(DEFAULT).unwrap().keymap;
        assert_eq!(keymap.layers.len(), 4);
        for layer in &keymap.layers {
            assert!(
                Profile::ack05().key_names().iter().all(|k| keymap.binding(layer, k).is_some())
            );
        }
    }

    #[test]
    fn the_defaults_commented_sections_work_when_uncommented() {
        let (start, tail) = DEFAULT.split_once("# [sound]").unwrap();
        let settings = tail.lines().filter(|line| line.contains(['=', '[']));
        let tail: Vec<&str> = settings.map(|line| &line[2..]).collect();
        let config = read(&format!("{start}[sound]\n{}", tail.join("\n"))).unwrap();
        assert_eq!(config.tick_sound.unwrap().name, "paplay");
        assert_eq!(config.approvals, read(DEFAULT).unwrap().approvals);
    }

    #[test]
    fn a_file_as_editors_save_it_reads_the_same() {
        let clean = "[keys]\nK3 = 'ctrl+z'\nK4 = { text = '''a\nb''' }\n[[layers]]\nwheel = 'w'\n\
                     [wheels.w]\nlabel = 'W'\ncw = { do = 'voice' }\n";
        let messy = "\u{feff}[Keys]\nk3 = ' CTRL + Z '  \n' K4' = { Text = '''a\nb''' }\n[[LAYERS]]\n\
                     Wheel = 'w '\n[wheels.W]\nlabel = ' W'\nCW = { do = 'Voice' }";
        let (messy, clean) = (read(&messy.replace('\n', "\r\n")).unwrap(), read(clean).unwrap());
        let as_bound =
            |config: &Config| Wheel::read(&Node::root(config.wheels.values().next().unwrap())).ok();
        assert_eq!(as_bound(&messy), clean.keymap.layers[0].wheel);
        assert_eq!(Config { wheels: clean.wheels.clone(), ..messy }, clean);
    }

    #[test]
    fn one_pass_finds_each_mistake_with_its_line_and_a_hint() {
        let text = "[keys]\nK3 = 'ctlr+z'\nK4 = { txet = 'a' }\n[[layers]]\nwheel = 'zom'\n\
                    [wheels.zoom]\ncw = { run = 'ls' }";
        assert_eq!(
            problems(text),
            [
                "2: unknown key `ctlr` (did you mean `ctrl`?)",
                "3: unknown field `txet` (did you mean `text`?)",
                "5: there is no wheel `zom` (did you mean `zoom`?)",
                "7: expected a list, found \"ls\" (write the program and each argument apart: [\"echo\", \"hi\"])",
            ]
        );
    }

    #[test]
    fn mistakes_about_the_whole_file_name_their_cause() {
        assert!(problems("# nothing")[0].starts_with("0: the file is empty"));
        assert!(problems("new = 1\nversion = 2")[0].ends_with("version 1 (upgrade padhelm)"));
        assert!(
            problems("[keys]\nK3 = 'a'\nk3 = 'b'")[0].starts_with("3: `K3` and `k3` are the same")
        );
        assert!(problems("[keys]\nK12 = 'a'")[0].starts_with("2: the pad has no key `K12`"));
        assert!(problems("[keys]\nK3 = “a”")[0].contains("straight"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_damaged_file_is_read_or_explained(at in 0..3000usize, cut in 0..40usize, junk in "\\PC{0,3}") {
            let chars: Vec<char> = DEFAULT.chars().collect();
            let text = format!("{}{junk}{}", String::from_iter(&chars[..at]), String::from_iter(&chars[at + cut..]));
            if let Err(rejected) = read(&text) {
                prop_assert!(rejected.render("config.toml".as_ref()).contains("config.toml:"));
            }
        }
    }
}
