//! The `[pads]` section, and resolving the names of keys and wheels.

use super::values::{required, word};
use crate::keymap::{Mistake, Node, WHEEL, pair};
use crate::keypad::{Catalogue, PadSpec, Profile, is_plain_name};
use crate::words::{choose_from, shorten};

const USUAL_PAD: &str = "ack05";
pub const MAX_PADS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Pads {
    /// The first pad, then the others that have a section.
    pub declared: Vec<PadSpec>,
    pub catalogue: Catalogue,
}

/// An error message about a name, and a hint.
pub type Misnomer = (String, String);

fn no_profile(catalogue: &Catalogue, name: &str) -> Misnomer {
    let hint = match catalogue.faults.first() {
        Some(fault) => format!("a profile of yours cannot be read: {fault}"),
        None => choose_from(name, &catalogue.names()),
    };
    (format!("there is no pad or profile `{}`", shorten(name, 40)), hint)
}

fn declare(catalogue: &Catalogue, name: &str, node: &Node) -> Result<PadSpec, Mistake> {
    if !is_plain_name(name) {
        return Err(node.misnamed("this cannot be a pad's name", "use letters, digits, _ and -"));
    }
    let table = node.table(&["profile", "serial", "first"])?;
    let model = match table.get("profile") {
        Some(_) => required(&table, node, "profile", word)?,
        None => name.to_owned(),
    };
    let profiles = catalogue.named(&model.to_lowercase());
    if profiles.is_empty() {
        let (message, hint) = no_profile(catalogue, &model);
        return Err(table.get("profile").unwrap_or(node).mistake(message, hint));
    }
    let serial = table.read("serial", word)?;
    let first = table.read("first", Node::flag)?;
    Ok(PadSpec { name: name.to_lowercase(), profiles, serial, is_first: first == Some(true) })
}

/// Whether a field of this name is for a wheel, such as `wheel` or `deck.wheel2`.
pub fn is_wheel_field(name: &str) -> bool {
    let own = name.rsplit('.').next().unwrap_or_default().trim().to_lowercase();
    own.trim_end_matches(|c: char| c.is_ascii_digit()) == WHEEL
}

impl Pads {
    pub fn read(section: Option<&Node>, catalogue: Catalogue) -> Result<Pads, Mistake> {
        let mut declared = Vec::<PadSpec>::new();
        for (name, node) in section.map(Node::entries).transpose()?.unwrap_or_default() {
            let pad = declare(&catalogue, name, &node)?;
            if let Some(rival) = declared.iter().find(|other| other.is_first && pad.is_first) {
                return Err(node.mistake(
                    format!("`{}` is the first pad already", rival.name),
                    "remove one `first`",
                ));
            }
            declared.push(pad);
        }
        let mut pads = Pads { declared, catalogue };
        if !pads.declared.iter().any(|pad| pad.is_first) {
            let usual = pads.named(USUAL_PAD).map(|pad| PadSpec { is_first: true, ..pad });
            pads.declared.retain(|pad| pad.name != USUAL_PAD);
            pads.declared.extend(usual);
        }
        pads.declared.sort_by_key(|pad| !pad.is_first);
        Ok(pads)
    }

    /// Finds a pad. A profile or family name works without being declared in `[pads]`.
    pub fn named(&self, name: &str) -> Result<PadSpec, Misnomer> {
        let name = name.trim().to_lowercase();
        let declared = self.declared.iter().find(|pad| pad.name == name).cloned();
        let profiles = self.catalogue.named(&name);
        let plain = (!profiles.is_empty()).then(|| PadSpec {
            name: name.clone(),
            profiles,
            serial: None,
            is_first: false,
        });
        declared.or(plain).ok_or_else(|| no_profile(&self.catalogue, &name))
    }

    fn control(
        &self,
        name: &str,
        kind: &str,
        of: fn(&Profile) -> Vec<String>,
    ) -> Result<String, Misnomer> {
        let (pad, own) = match name.split_once('.') {
            Some((pad, own)) => (self.named(pad)?, own.trim()),
            None => (self.declared[0].clone(), name.trim()),
        };
        let known = pad.controls(of);
        known.iter().find(|it| it.eq_ignore_ascii_case(own)).map(|it| pad.qualify(it)).ok_or_else(
            || {
                let whose =
                    if pad.is_first { "the pad".to_owned() } else { format!("`{}`", pad.name) };
                let hint = if known.is_empty() {
                    "it has none".to_owned()
                } else {
                    format!("its {kind}s are {}", known.join(", "))
                };
                (format!("{whose} has no {kind} `{}`", shorten(own, 40)), hint)
            },
        )
    }

    pub fn key(&self, name: &str) -> Result<String, Misnomer> {
        self.control(name, "key", Profile::key_names)
    }

    pub fn key_or_pair(&self, name: &str) -> Result<String, Misnomer> {
        match &name.split('+').map(|key| self.key(key)).collect::<Result<Vec<_>, _>>()?[..] {
            [key] => Ok(key.clone()),
            [one, other] if one != other => Ok(pair(one, other)),
            _ => Err((
                format!("`{}` is not two different keys", shorten(name, 40)),
                "write them like \"K9+K10\"".to_owned(),
            )),
        }
    }

    pub fn wheel(&self, name: &str) -> Result<String, Misnomer> {
        self.control(name, "wheel", Profile::wheel_names)
    }

    /// A table's fields, with pad tables flattened: TOML parses an unquoted `deck.K3` as nested.
    pub fn fields<'a>(&self, table: &Node<'a>) -> Result<Vec<(String, Node<'a>)>, Mistake> {
        let mut fields = Vec::new();
        for (name, node) in table.entries()? {
            match node.entries() {
                Ok(inner) if self.named(name).is_ok() => {
                    fields.extend(
                        inner.into_iter().map(|(own, node)| (format!("{name}.{own}"), node)),
                    );
                }
                _ => fields.push((name.to_owned(), node)),
            }
        }
        Ok(fields)
    }

    /// The declared pads, and those that `controls` are on.
    pub fn in_use<'a>(&self, controls: impl Iterator<Item = &'a str>) -> Vec<PadSpec> {
        let mut pads = self.declared.clone();
        for (name, _) in controls.filter_map(|control| control.split_once('.')) {
            if pads.iter().all(|pad| pad.name != name) {
                pads.extend(self.named(name));
            }
        }
        pads
    }
}
