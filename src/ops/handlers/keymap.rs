//! Reading the keymap, and changing its keys, layers, wheels and apps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;

use super::NoParams;
use super::editing::{Edit, Edited, Terms};
use crate::config::{Config, Draft, Misnomer, Place};
use crate::keymap::Node;
use crate::ops::{Call, OpError, OpResult};
use crate::words::shorten;

type Settings = Map<String, Value>;

/// The keymap as config.toml has it.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Keymap {
    revision: String,
    /// Those in use, the first pad first.
    pads: Vec<PadControls>,
    /// For every layer.
    keys: Value,
    layers: Value,
    /// One for each layer. It follows the layer through moves and new names, until a restart.
    layer_ids: Vec<u64>,
    wheels: Value,
    apps: Value,
    /// The wheel's modes, for a layer that names none.
    wheel: Option<Value>,
    timing: Option<Value>,
}

/// A pad's controls, under the names that bindings use.
#[derive(Serialize, JsonSchema)]
struct PadControls {
    pad: String,
    title: String,
    keys: Vec<String>,
    wheels: Vec<String>,
}

pub async fn get_keymap(call: Call, _: NoParams) -> OpResult<Keymap> {
    let (config, core) = (call.config.current(), call.engine.lock());
    let pads = core.pads.iter().map(|pad| {
        let [keys, wheels] = [pad.profile.key_names(), pad.profile.wheel_names()]
            .map(|all| all.iter().map(|it| pad.spec.qualify(it)).collect());
        PadControls { pad: pad.spec.name.clone(), title: pad.profile.title.clone(), keys, wheels }
    });
    let (mut sections, _) = config.sections();
    Ok(Keymap {
        revision: config.revision(),
        pads: pads.collect(),
        keys: sections.remove("keys").unwrap_or(json!({})),
        layers: sections.remove("layers").unwrap_or(json!([{}])),
        layer_ids: config.keymap.layers.iter().map(|layer| layer.id).collect(),
        wheels: sections.remove("wheels").unwrap_or(json!({})),
        apps: sections.remove("apps").unwrap_or(json!([])),
        wheel: sections.remove("wheel"),
        timing: sections.remove("timing"),
    })
}

async fn edit(
    call: Call,
    terms: Terms,
    summary: String,
    change: impl Fn(&mut Draft) -> Result<(), Misnomer> + Clone + Send + 'static,
) -> OpResult<Edited> {
    let deletes = call.operation.starts_with("delete");
    let propose = move |config: &Config| {
        // With the change itself sound, what fails is whatever still refers to the deleted thing.
        let is_used = deletes && change(&mut Draft::of(config)).is_ok();
        config.edited(&change).map_err(|why| match is_used {
            true => "a key, layer or app still refers to it; change that first".to_owned(),
            false => why,
        })
    };
    Edit::new(shorten(&summary, 120), propose).make(call, terms).await
}

fn sharing(config: &Config, place: &Place) -> Option<String> {
    let app = place.app.as_ref()?.trim().to_lowercase();
    let shared =
        config.keymap.apps.iter().find(|it| it.matches.len() > 1 && it.matches.contains(&app))?;
    Some(format!("one profile serves all of: {}", shared.matches.join(", ")))
}

fn name_of(call: &Call, layer: &Value) -> String {
    let (names, word) = (call.config.current().keymap.names(), Node::root(layer).word());
    names.layer_index(&word).map_or(word, |index| names.layers[index].clone())
}

#[derive(Deserialize, JsonSchema)]
pub struct NewKey {
    /// Such as K3, K9+K10 or deck.K3.
    #[schemars(length(max = 160))]
    key: String,
    /// As in the config; null unbinds. A chord such as "primary+z"; or one of {text}, {scroll}, {mouse},
    /// {run: [program, ...args]}, {steps}, {do}, {layer}, {hold_layer}, {toggle_layer}, {hold_wheel}, each
    /// with label?, repeat?; or {agent: label} to only raise an event; or {tap?, hold?, double?} of those.
    #[serde(default, deserialize_with = "super::present")]
    #[schemars(with = "Value")]
    action: Option<Value>,
    /// A number or name. Without it, for every layer that does not bind the key itself.
    layer: Option<Value>,
    /// Only while the app with this in its name is in front.
    app: Option<String>,
    /// Which of `get_keymap`'s `apps`, from 1, if several are for that app.
    #[schemars(range(min = 1))]
    profile: Option<usize>,
    /// In place of the pad's name in front of `key`.
    pad: Option<String>,
    #[serde(flatten)]
    terms: Terms,
}

pub async fn set_key_binding(call: Call, new: NewKey) -> OpResult<Edited> {
    let NewKey { key, action, layer, app, profile, pad, terms } = new;
    let action = action.ok_or_else(|| OpError::missing("action", "set_key_binding"))?;
    let key =
        pad.map_or(key.clone(), |pad| format!("{pad}.{}", key.replace('+', &format!("+{pad}."))));
    let verb = if action.is_null() { "unbind" } else { "bind" };
    let on = layer.as_ref().map_or(String::new(), |it| format!(" on layer {}", name_of(&call, it)));
    let summary = format!(
        "{verb} {key}{on}{}",
        app.as_ref().map_or(String::new(), |app| format!(" for {app}"))
    );
    let config = call.config.current();
    let known = config.pads.key_or_pair(&key).ok().filter(|_| layer.is_none() && app.is_none());
    let own = config
        .keymap
        .layers
        .iter()
        .filter(|it| known.as_ref().is_some_and(|key| it.bindings.keys.contains_key(key)));
    let own: Vec<&str> = own.map(|layer| layer.name.as_str()).collect();
    let note = (!own.is_empty()).then(|| {
        format!("these layers bind {key} themselves, and there it is as before: {}", own.join(", "))
    });

    let place = Place { layer, app, profile };
    let note = note.or_else(|| sharing(&config, &place));
    let edited =
        edit(call, terms, summary, move |draft| draft.set_key(&place, &key, action.clone()))
            .await?;
    Ok(edited.noting(note))
}

#[derive(Deserialize, JsonSchema)]
pub struct LayerSettings {
    /// Any of {name, wheel, keys}, as in the config. `keys` merges key by key; null removes.
    settings: Option<Settings>,
    /// Where among the layers it goes, from 1.
    #[schemars(range(min = 1, max = 16))]
    position: Option<usize>,
    #[serde(flatten)]
    terms: Terms,
}

/// Takes out the layer at `from`, or makes one, and puts it at `to`, or nowhere.
fn move_layer(draft: &mut Draft, from: Option<usize>, to: Option<usize>) {
    let layers = draft.layers();
    let mut order: Vec<Option<usize>> = (0..layers.len()).map(Some).collect();
    let (layer, was) =
        from.map_or((json!({}), None), |from| (layers.remove(from), order.remove(from)));
    if let Some(to) = to.map(|to| to.min(layers.len())) {
        layers.insert(to, layer);
        order.insert(to, was);
    }
    draft.follow_layers(&order);
}

pub async fn create_layer(
    call: Call,
    LayerSettings { settings, position, terms }: LayerSettings,
) -> OpResult<Edited> {
    let change = move |draft: &mut Draft| {
        let last = draft.layers().len();
        let index = position.map_or(last, |position| last.min(position - 1));
        move_layer(draft, None, Some(index));
        draft.layers()[index] = settings.clone().unwrap_or_default().into();
        Ok(())
    };
    edit(call, terms, "add a layer".to_owned(), change).await
}

#[derive(Deserialize, JsonSchema)]
pub struct OfLayer<T> {
    /// Its number or name.
    layer: Value,
    #[serde(flatten)]
    rest: T,
}

pub async fn update_layer(
    call: Call,
    OfLayer { layer, rest }: OfLayer<LayerSettings>,
) -> OpResult<Edited> {
    let (summary, LayerSettings { settings, position, terms }) =
        (format!("change layer {}", name_of(&call, &layer)), rest);
    let change = move |draft: &mut Draft| {
        let index = draft.layer_index(&layer)?;
        draft.adjust(
            &Place { layer: Some(layer.clone()), ..Place::default() },
            &settings.clone().unwrap_or_default(),
        )?;
        move_layer(draft, Some(index), Some(position.map_or(index, |position| position - 1)));
        Ok(())
    };
    let is_outranked = !call.engine.lock().dials.wheel_binding().is_null();
    let note = is_outranked
        .then(|| "the binding from `set_wheel_binding` outranks this layer's wheel".to_owned());
    edit(call, terms, summary, change).await.map(|edited| edited.noting(note))
}

pub async fn delete_layer(call: Call, OfLayer { layer, rest }: OfLayer<Terms>) -> OpResult<Edited> {
    let summary = format!("delete layer {}", name_of(&call, &layer));
    let change = move |draft: &mut Draft| {
        let index = draft.layer_index(&layer)?;
        if draft.layers().len() == 1 {
            return Err(("this is the only layer".to_owned(), "change it instead".to_owned()));
        }
        move_layer(draft, Some(index), None);
        Ok(())
    };
    edit(call, rest, summary, change).await
}

#[derive(Deserialize, JsonSchema)]
pub struct OfWheel {
    /// Its name under [wheels].
    #[schemars(length(min = 1, max = 40))]
    name: String,
    #[serde(flatten)]
    terms: Terms,
}

#[derive(Deserialize, JsonSchema)]
pub struct NewWheel {
    #[serde(flatten)]
    which: OfWheel,
    /// {cw?, ccw?, label?, divisor?, acceleration?}. A layer or an app uses it by name, in its `wheel`.
    wheel: Settings,
}

pub async fn set_wheel(call: Call, NewWheel { which, wheel }: NewWheel) -> OpResult<Edited> {
    let (summary, name) = (format!("set the wheel {}", which.name), which.name);
    let change = move |draft: &mut Draft| {
        draft.set_wheel(&name, wheel.clone().into());
        Ok(())
    };
    edit(call, which.terms, summary, change).await
}

pub async fn delete_wheel(call: Call, OfWheel { name, terms }: OfWheel) -> OpResult<Edited> {
    let summary = format!("delete the wheel {name}");
    edit(call, terms, summary, move |draft| draft.remove_wheel(&name)).await
}

#[derive(Deserialize, JsonSchema)]
pub struct OfApp {
    /// A part of the app's name, as in its profile's `match`.
    #[schemars(length(min = 1, max = 160))]
    app: String,
    /// For a profile that is for one layer alone.
    layer: Option<Value>,
    /// Which of `get_keymap`'s `apps`, from 1, if several are for that app.
    #[schemars(range(min = 1))]
    profile: Option<usize>,
    #[serde(flatten)]
    terms: Terms,
}

#[derive(Deserialize, JsonSchema)]
pub struct AppSettings {
    #[serde(flatten)]
    which: OfApp,
    /// Any of {match, wheel, keys}, as in the config. `keys` merges key by key; null removes.
    settings: Settings,
}

pub async fn create_app_profile(
    call: Call,
    AppSettings { which, settings }: AppSettings,
) -> OpResult<Edited> {
    let OfApp { app, layer, terms, .. } = which;
    let summary = format!("add a profile for {app}");
    let others = settings
        .get("match")
        .map(|it| Node::root(it).one_or_more().iter().map(Node::word).collect());
    let apps: Vec<String> = [vec![app.clone()], others.unwrap_or_default()].concat();
    let place = Place {
        layer: settings.get("layer").cloned().filter(|it| !it.is_null()).or(layer),
        app: Some(app),
        profile: None,
    };
    let change = move |draft: &mut Draft| {
        apps.iter().try_for_each(|app| draft.check_has_no_profile(app, place.layer.as_ref()))?;
        draft.adjust(&place, &settings)
    };
    edit(call, terms, summary, change).await
}

pub async fn set_app_profile(
    call: Call,
    AppSettings { which, settings }: AppSettings,
) -> OpResult<Edited> {
    let (summary, place) = (
        format!("set the profile for {}", which.app),
        Place { layer: which.layer, app: Some(which.app), profile: which.profile },
    );
    let (note, change) = (sharing(&call.config.current(), &place), move |draft: &mut Draft| {
        draft.adjust(&place, &settings)
    });
    edit(call, which.terms, summary, change).await.map(|edited| edited.noting(note))
}

#[derive(Deserialize, JsonSchema)]
pub struct AppRemoval {
    #[serde(flatten)]
    which: OfApp,
    /// Also for the other apps that share the profile.
    #[serde(default)]
    whole: bool,
}

pub async fn delete_app_profile(
    call: Call,
    AppRemoval { which, whole }: AppRemoval,
) -> OpResult<Edited> {
    let OfApp { app, layer, profile, terms } = which;
    let summary = format!("delete the profile for {app}");
    let place = Place { layer, app: None, profile };
    edit(call, terms, summary, move |draft| draft.remove_app(&app, &place, whole)).await
}
