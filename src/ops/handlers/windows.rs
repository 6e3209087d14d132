//! Seeing windows and the controls in them.

use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::naming::{Described, Narrowing, Wanted, maybe_window, window_or_front};
use super::sight::{Finishing, Screenshot};
use crate::desktop::{Awaited, Controls, Found, Page, Reading, Sighting, WholeLooks, WindowInfo};
use crate::ops::{Call, OpResult};

#[derive(Deserialize, JsonSchema)]
pub struct Listing {
    /// Only those with this in their title or app, the likeliest first.
    #[schemars(length(max = 400))]
    matching: Option<String>,
}

/// The windows.
#[derive(Serialize, JsonSchema)]
pub struct Windows {
    /// The frontmost first.
    windows: Vec<WindowInfo>,
}

pub async fn list_windows(call: Call, Listing { matching }: Listing) -> OpResult<Windows> {
    Ok(Windows { windows: call.desktop.look(move |desk| desk.windows(matching.as_deref())).await? })
}

#[derive(Deserialize, JsonSchema)]
pub struct One {
    /// Its id, or a part of its title or app. Without this, the window in front.
    window: Option<Value>,
}

pub async fn get_window(call: Call, one: One) -> OpResult<WindowInfo> {
    let which = window_or_front(one.window)?;
    Ok(call.desktop.look(move |desk| desk.state(&which, None, None)).await?.window)
}

#[derive(Deserialize, JsonSchema)]
pub struct Look {
    #[serde(flatten)]
    one: One,
    /// Reads its controls.
    #[serde(default = "super::yes")]
    tree: bool,
    #[serde(flatten)]
    narrowing: Narrowing,
    /// Also those in closed menus and on other pages.
    #[serde(default)]
    hidden: bool,
    /// Only what has changed since you last looked with these filters.
    #[serde(default)]
    changes_only: bool,
    /// Each element as an object, with its place and its own actions.
    #[serde(default)]
    detail: bool,
    /// Also reads closed menus again, which only affects the count of `hidden` ones.
    #[serde(default)]
    fresh: bool,
    /// How many elements at most.
    #[serde(default = "usual_limit")]
    #[schemars(range(min = 1, max = 20_000))]
    max_elements: usize,
    /// Adds a picture of the window, covered or not.
    #[serde(default)]
    screenshot: bool,
    #[serde(flatten)]
    finishing: Finishing,
}

fn usual_limit() -> usize {
    500
}

/// A window, its controls and its picture.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct WindowState {
    window: WindowInfo,
    #[serde(flatten)]
    controls: Option<Controls>,
    /// Why the controls are missing.
    no_tree: Option<String>,
    #[serde(flatten)]
    screenshot: Option<Screenshot>,
    /// Why the picture is missing.
    no_screenshot: Option<String>,
}

pub async fn get_window_state(call: Call, look: Look) -> OpResult<WindowState> {
    let (which, finish) = (window_or_front(look.one.window)?, look.finishing.finish());
    let reading = Reading {
        looker: call.caller.id.clone(),
        filter: look.narrowing.filter(look.hidden)?,
        limit: look.max_elements,
        changes_only: look.changes_only,
        afresh: look.fresh,
        in_detail: look.detail,
    };
    let (reading, finish) = (look.tree.then_some(reading), look.screenshot.then_some(finish));
    let state = call.desktop.look(move |desk| desk.state(&which, reading, finish)).await?;
    let (controls, no_tree) = apart(state.controls);
    let (shot, no_screenshot) = apart(state.shot);
    let screenshot = shot.zip(finish).map(|(shot, finish)| Screenshot::new(shot, finish.format));
    Ok(WindowState { window: state.window, controls, no_tree, screenshot, no_screenshot })
}

fn apart<T>(part: Option<Result<T, impl ToString>>) -> (Option<T>, Option<String>) {
    match part.transpose() {
        Ok(part) => (part, None),
        Err(cause) => (None, Some(cause.to_string())),
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Passage {
    #[serde(flatten)]
    one: One,
    /// Its number in the outline. Without this, the window's main document, table or text field.
    element: Option<u32>,
    /// How many characters to pass over: an earlier page's `next_offset`.
    #[serde(default)]
    offset: u32,
    /// How many characters at most.
    #[serde(default = "usual_page")]
    #[schemars(range(min = 1, max = 1_000_000))]
    max_chars: usize,
}

fn usual_page() -> usize {
    20_000
}

pub async fn get_text(call: Call, passage: Passage) -> OpResult<Page> {
    let Passage { one, element, offset, max_chars } = passage;
    let window = maybe_window(one.window)?;
    Ok(call
        .desktop
        .look(move |desk| desk.text(window, element, offset as usize, max_chars))
        .await?)
}

/// Where the targets are.
#[derive(Serialize, JsonSchema)]
pub struct Finds {
    /// One for each target, in order.
    targets: Vec<Found>,
    window: u32,
}

pub async fn find_target(call: Call, described: Described) -> OpResult<Finds> {
    let (targets, which) = (described.targets()?, window_or_front(described.window)?);
    let (window, targets) = call.desktop.look_long(move |desk| desk.find(&which, &targets)).await?;
    Ok(Finds { targets, window })
}

pub async fn wait_for(call: Call, wanted: Wanted) -> OpResult<Sighting> {
    let (awaited, began) = (wanted.awaited()?, Instant::now());
    let mut looks = WholeLooks::default();
    loop {
        let (this, left) = (awaited.clone(), awaited.limit.saturating_sub(began.elapsed()));
        let whole = looks.is_due(Instant::now(), left);
        match call.desktop.look(move |desk| desk.sight(&this, whole)).await? {
            Ok(sighting) => return Ok(sighting),
            Err(trouble) if whole && began.elapsed() >= awaited.limit => {
                return Err(awaited.timed_out(trouble).into());
            }
            Err(_) => tokio::time::sleep(Awaited::LOOK_EVERY).await,
        }
    }
}
