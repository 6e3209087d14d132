//! Reads windows and the controls in them.

use std::time::Instant;

use super::targets::{maybe_window, window_or_front};
use super::*;
use crate::desktop::{Awaited, Reading, WholeLooks};

handlers! {
    ListWindows => list_windows,
    GetWindow => get_window,
    GetWindowState => get_window_state,
    GetText => get_text,
    FindTarget => find_target,
    WaitFor => wait_for,
}

async fn list_windows(
    desktop: Desktop,
    ListWindowsParams { matching }: ListWindowsParams,
) -> OpResult<WindowList> {
    Ok(WindowList { windows: desktop.look(move |desk| desk.windows(matching.as_deref())).await? })
}

async fn get_window(desktop: Desktop, one: WhichWindow) -> OpResult<WindowInfo> {
    let which = window_or_front(one.window)?;
    Ok(desktop.look(move |desk| desk.state(&which, None, None)).await?.window)
}

async fn get_window_state(
    call: Call,
    desktop: Desktop,
    params: WindowStateParams,
) -> OpResult<WindowState> {
    let which = window_or_front(params.one.window)?;
    let finish = params.image.finish();
    let reading = Reading {
        looker: call.caller.id.clone(),
        filter: params.filter.filter(params.hidden)?,
        limit: params.max_elements,
        changes_only: params.changes_only,
        afresh: params.fresh,
        in_detail: params.detail,
    };
    let reading = params.tree.then_some(reading);
    let finish = params.screenshot.then_some(finish);
    let state = desktop.look(move |desk| desk.state(&which, reading, finish)).await?;
    let (controls, no_tree) = split_result(state.controls);
    let (shot, no_screenshot) = split_result(state.shot);
    let screenshot = shot.zip(finish).map(|(shot, finish)| Screenshot::new(shot, finish.format));
    Ok(WindowState { window: state.window, controls, no_tree, screenshot, no_screenshot })
}

fn split_result<T>(part: Option<Result<T, impl ToString>>) -> (Option<T>, Option<String>) {
    match part.transpose() {
        Ok(part) => (part, None),
        Err(cause) => (None, Some(cause.to_string())),
    }
}

async fn get_text(desktop: Desktop, params: TextParams) -> OpResult<Page> {
    let TextParams { one, element, offset, max_chars } = params;
    let window = maybe_window(one.window)?;
    Ok(desktop.look(move |desk| desk.text(window, element, offset as usize, max_chars)).await?)
}

async fn find_target(desktop: Desktop, described: TargetParams) -> OpResult<TargetMatches> {
    let targets = described.targets()?;
    let which = window_or_front(described.window)?;
    let (window, targets) = desktop.look_long(move |desk| desk.find(&which, &targets)).await?;
    Ok(TargetMatches { targets, window })
}

async fn wait_for(desktop: Desktop, wanted: WaitForParams) -> OpResult<Sighting> {
    let awaited = wanted.awaited()?;
    let began = Instant::now();
    let mut looks = WholeLooks::default();
    loop {
        let this = awaited.clone();
        let left = awaited.limit.saturating_sub(began.elapsed());
        let whole = looks.is_due(Instant::now(), left);
        match desktop.look(move |desk| desk.sight(&this, whole)).await? {
            Ok(sighting) => return Ok(sighting),
            Err(trouble) if whole && began.elapsed() >= awaited.limit => {
                return Err(awaited.timed_out(trouble).into());
            }
            Err(_) => tokio::time::sleep(Awaited::LOOK_EVERY).await,
        }
    }
}
