//! Edits the parsed config, matching names however the user spelled them. Pure.

use serde_json::{Map, Value, json};

use super::Config;
use super::pads::{Misnomer, is_wheel_field};
use crate::keymap::Node;

type Fields = Map<String, Value>;

pub struct Draft<'a> {
    file: Fields,
    config: &'a Config,
    /// The old index of each layer, once layers have been added, moved or deleted.
    pub(super) layer_origins: Option<Vec<Option<usize>>>,
}

/// Selects a set of bindings. With no layer and no app, the global ones.
#[derive(Clone, Default)]
pub struct Place {
    pub layer: Option<Value>,
    pub app: Option<String>,
    /// The 1-based position in `apps`, needed when several profiles match the app.
    pub profile: Option<usize>,
}

fn spelling(fields: &Fields, name: &str) -> String {
    let known = fields.keys().find(|it| it.trim().to_lowercase() == name.trim().to_lowercase());
    known.map_or(name.trim(), String::as_str).to_owned()
}

fn entry<'a>(fields: &'a mut Fields, name: &str) -> &'a mut Value {
    fields.entry(spelling(fields, name)).or_insert(Value::Null)
}

fn table(value: &mut Value) -> &mut Fields {
    if !value.is_object() {
        *value = json!({});
    }
    value.as_object_mut().expect("just made one")
}

fn list(value: &mut Value) -> &mut Vec<Value> {
    if !value.is_array() {
        *value = json!([]);
    }
    value.as_array_mut().expect("just made one")
}

/// Sets a control, however it is written: in any case, as `pad.K1` or nested. Null removes it.
fn set_control(
    fields: &mut Fields,
    name: &str,
    value: Value,
    meaning: impl Fn(&str) -> Result<String, Misnomer>,
) -> Result<(), Misnomer> {
    let meant = Ok(meaning(name)?);
    for (outer, there) in fields.iter_mut() {
        let mut nested = there.as_object().into_iter().flat_map(Fields::keys);
        let nested = nested.find(|inner| meaning(&format!("{outer}.{inner}")) == meant).cloned();
        match nested {
            Some(inner) => there[inner] = value,
            None if meaning(outer) == meant => *there = value,
            None => continue,
        }
        return Ok(());
    }
    fields.insert(meant?, value);
    Ok(())
}

impl<'a> Draft<'a> {
    pub fn of(config: &'a Config) -> Draft<'a> {
        Draft {
            file: config.file.as_object().cloned().unwrap_or_default(),
            config,
            layer_origins: None,
        }
    }

    pub fn finish(self) -> Value {
        fn drop_nulls(value: &mut Value) {
            if let Some(fields) = value.as_object_mut() {
                fields.retain(|_, it| !it.is_null());
                fields.values_mut().for_each(drop_nulls);
            }
            value.as_array_mut().into_iter().flatten().for_each(drop_nulls);
        }
        let mut file = self.file.into();
        drop_nulls(&mut file);
        // An empty file would be rejected as half saved.
        if file == json!({}) { json!({"version": 1}) } else { file }
    }

    pub fn layer_index(&self, layer: &Value) -> Result<usize, Misnomer> {
        let names = self.config.keymap.names();
        let given = Node::root(layer);
        let word = given.word().trim().to_lowercase();
        let named = names.layers.iter().filter(|name| name.to_lowercase() == word);
        if named.count() > 1 && word.parse::<usize>().is_err() {
            return Err((
                format!("several layers are named `{word}`"),
                "give its number".to_owned(),
            ));
        }
        names.layer(&given).map_err(|it| (it.message, it.hint))
    }

    pub fn section(&mut self, name: &str) -> &mut Value {
        entry(&mut self.file, name)
    }

    pub fn set_setting(&mut self, section: &str, name: &str, value: Value) {
        *entry(table(self.section(section)), name) = value;
    }

    /// The `layers` list. Adds the implicit first layer if the file has none.
    pub fn layers(&mut self) -> &mut Vec<Value> {
        let layers = list(self.section("layers"));
        layers.extend(layers.is_empty().then(|| json!({})));
        layers
    }

    fn profiles_for(&self, app: &str, layer: Option<&Value>) -> Result<Vec<usize>, Misnomer> {
        let app = app.trim().to_lowercase();
        let layer = layer.map(|it| self.layer_index(it)).transpose()?;
        let all = self.config.keymap.apps.iter().enumerate();
        Ok(all
            .filter(|(_, it)| it.matches.contains(&app) && it.layer == layer)
            .map(|it| it.0)
            .collect())
    }

    fn app_index(&self, app: &str, place: &Place) -> Result<Option<usize>, Misnomer> {
        let fitting = self.profiles_for(app, place.layer.as_ref())?;
        match (place.profile, &fitting[..]) {
            (None, [] | [_]) => Ok(fitting.first().copied()),
            (Some(number), _) if fitting.contains(&(number - 1)) => Ok(Some(number - 1)),
            (Some(number), _) => Err((
                format!("profile {number} is not for `{app}`"),
                "`get_keymap` lists them".to_owned(),
            )),
            (None, _) => {
                let numbers: Vec<String> =
                    fitting.iter().map(|index| (index + 1).to_string()).collect();
                let hint = format!("add `profile`, which is {}", numbers.join(" or "));
                Err((format!("several profiles are for `{app}`"), hint))
            }
        }
    }

    /// The table that `place` selects. Creates an app's profile if it is missing.
    fn scope(&mut self, place: &Place) -> Result<&mut Fields, Misnomer> {
        Ok(match (&place.app, &place.layer) {
            (None, None) => &mut self.file,
            (None, Some(layer)) => {
                let index = self.layer_index(layer)?;
                table(&mut self.layers()[index])
            }
            (Some(app), layer) => {
                let known = self.app_index(app, place)?;
                let apps = list(self.section("apps"));
                let new = json!({"match": app.trim(), "layer": layer});
                let index = known.or(apps
                    .iter()
                    .position(|it| it["match"] == new["match"] && it["layer"] == new["layer"]));
                apps.extend(index.is_none().then_some(new));
                let index = index.unwrap_or(apps.len() - 1);
                table(&mut apps[index])
            }
        })
    }

    pub fn set_key(&mut self, place: &Place, key: &str, binding: Value) -> Result<(), Misnomer> {
        let pads = &self.config.pads;
        if let Some(app) = place.app.as_ref().filter(|_| binding.is_null()) {
            self.known_app(app, place)?;
        }
        let keys = entry(self.scope(place)?, "keys");
        if binding.is_null() && keys.is_null() {
            return pads.key_or_pair(key).map(drop);
        }
        set_control(table(keys), key, binding, |name| pads.key_or_pair(name))
    }

    /// Each field replaces the one there, but `keys` is merged key by key. Null removes.
    pub fn adjust(&mut self, place: &Place, settings: &Fields) -> Result<(), Misnomer> {
        let pads = &self.config.pads;
        // Set the other fields last, since the profile is looked up by its `match` and `layer`.
        let mut others = Vec::new();
        for (name, value) in settings {
            match value.as_object() {
                Some(keys) if name.eq_ignore_ascii_case("keys") => {
                    self.scope(place)?;
                    keys.iter()
                        .try_for_each(|(key, binding)| self.set_key(place, key, binding.clone()))?
                }
                _ if is_wheel_field(name) => {
                    set_control(self.scope(place)?, name, value.clone(), |it| pads.wheel(it))?
                }
                _ => others.push((name, value)),
            }
        }
        let scope = self.scope(place)?;
        others.into_iter().for_each(|(name, value)| *entry(scope, name) = value.clone());
        Ok(())
    }

    fn known_app(&self, app: &str, place: &Place) -> Result<usize, Misnomer> {
        let none =
            || (format!("there is no profile for `{app}`"), "`get_keymap` lists them".to_owned());
        self.app_index(app, place)?.ok_or_else(none)
    }

    pub fn check_has_no_profile(&self, app: &str, layer: Option<&Value>) -> Result<(), Misnomer> {
        let taken =
            || (format!("there is a profile for `{app}` already"), "change that one".to_owned());
        self.profiles_for(app, layer)?.is_empty().then_some(()).ok_or_else(taken)
    }

    /// Removes `app` from its profile. Other apps in that profile keep it, unless `whole` is set.
    pub fn remove_app(&mut self, app: &str, place: &Place, whole: bool) -> Result<(), Misnomer> {
        let index = self.known_app(app, place)?;
        let mut others = self.config.keymap.apps[index].matches.clone();
        others.retain(|other| *other != app.trim().to_lowercase());
        if !whole && !others.is_empty() {
            *entry(table(&mut list(self.section("apps"))[index]), "match") = others.into();
            return Ok(());
        }
        let apps = self.section("apps");
        list(apps).remove(index);
        *apps = Some(apps.take()).filter(|it| *it != json!([])).unwrap_or_default();
        Ok(())
    }

    pub fn remove_wheel(&mut self, name: &str) -> Result<(), Misnomer> {
        self.config
            .keymap
            .names()
            .wheel(&Node::root(&name.into()))
            .map_err(|it| (it.message, it.hint))?;
        self.set_wheel(name, Value::Null);
        Ok(())
    }

    pub fn set_wheel(&mut self, name: &str, wheel: Value) {
        *entry(table(self.section("wheels")), name) = wheel;
    }

    /// Updates all references to layers. `order` holds the old index of each current layer.
    pub fn follow_layers(&mut self, order: &[Option<usize>]) {
        fn visit(value: &mut Value, rename: &impl Fn(&Value) -> Option<Value>) {
            match value {
                Value::Array(items) => items.iter_mut().for_each(|item| visit(item, rename)),
                Value::Object(fields) => fields.iter_mut().for_each(|(name, it)| {
                    let refers = ["layer", "hold_layer", "toggle_layer"]
                        .contains(&&*name.trim().to_lowercase());
                    match rename(it).filter(|_| refers) {
                        Some(renamed) => *it = renamed,
                        None => visit(it, rename),
                    }
                }),
                _ => {}
            }
        }
        self.layer_origins = Some(order.to_vec());
        let names: Vec<Value> =
            self.layers().iter_mut().map(|it| entry(table(it), "name").clone()).collect();
        let old = self.config.keymap.names();
        let is_own_name = |name: &Value| {
            let word = |it: &Value| Node::root(it).word().to_lowercase();
            let is_unique = names.iter().filter(|it| word(it) == word(name)).count() == 1;
            name.is_string() && is_unique && word(name).parse::<usize>().is_err()
        };
        let rename = |given: &Value| {
            let word = Node::root(given).word();
            let index = old.layer(&Node::root(given)).ok()?;
            match (order.iter().position(|it| *it == Some(index)), word.parse::<usize>()) {
                // Another layer has its number now, so use a name that fails validation.
                (None, _) => Some(format!("{} (deleted)", old.layers[index]).into()),
                (Some(now), Err(_)) if is_own_name(&names[now]) => {
                    (Node::root(&names[now]).word().to_lowercase() != word.to_lowercase())
                        .then(|| names[now].clone())
                }
                (Some(now), _) => (word != (now + 1).to_string()).then(|| (now + 1).into()),
            }
        };
        self.file.values_mut().for_each(|section| visit(section, &rename));
    }
}
