//! The tools that send no input.

use serde_json::{Value, json};

use super::arguments::CoordinateScale;
use super::{ToolCall, ToolResult, convert};
use crate::api::*;
use crate::ops::OpReply;
use crate::server::mcp::compat::{merge_objects, narrow};
use crate::text::shorten;

const TEXT_BUDGET: usize = 20_000;
const MAX_SUMMARY_NODES: usize = 80;

impl ToolCall<'_> {
    pub(super) fn window_id(&self) -> ToolResult<u32> {
        let own = self.args.id.map(|id| narrow("id", id as i64)).transpose()?;
        Ok(own.or(self.args.window.id).ok_or_else(|| format!("{} needs `id`", self.tool))?)
    }

    pub(super) async fn list_windows(&self) -> ToolResult {
        let listed = self.call::<ListWindows>(ListWindowsParams::default()).await?;
        Ok(listed.output.windows.iter().map(convert::window).collect())
    }

    pub(super) async fn get_window(&self) -> ToolResult {
        Ok(convert::window(&self.call::<GetWindow>(self.window_id()?.into()).await?.output))
    }

    pub(super) async fn list_apps(&self) -> ToolResult {
        let args = &self.args;
        let filters = ListAppsParams {
            matching: args.name_contains.clone(),
            id_matching: args.id_contains.clone().or(args.id_includes.clone()),
            running: args.running_only || args.has_windows,
            limit: args.limit.clamp(1.0, 500.0) as usize,
        };
        let AppList { apps, matched, total } = self.call::<ListApps>(filters).await?.output;
        let open = self.call_untraced::<ListWindows>(ListWindowsParams::default()).await?.windows;
        let app = |app: &AppInfo| {
            let own = || open.iter().filter(|window| app.windows.contains(&window.id));
            let mut pids: Vec<u32> = own().filter_map(|window| window.pid).collect();
            pids.dedup();
            merge_objects([json!({
                "id": app.id, "displayName": app.name, "executablePath": app.executable,
                "processIds": pids, "isRunning": own().next().is_some(),
                "windows": Value::from_iter(own().map(convert::window)),
            })])
        };
        let diagnostics = json!({
            "totalApps": total, "filteredApps": matched, "returnedApps": apps.len(),
            "truncated": matched != apps.len(),
        });
        Ok(json!({"apps": Value::from_iter(apps.iter().map(app)), "diagnostics": diagnostics}))
    }

    pub(super) async fn window_state(&self) -> ToolResult<(Value, Option<Image>)> {
        let args = &self.args;
        let roles = args.role_filter.iter().flat_map(|it| convert::roles_for(it)).collect();
        let quality = Some(args.jpeg_quality.clamp(1.0, 100.0) as u8);
        let params = WindowStateParams {
            one: self.window_id()?.into(),
            tree: args.include_text,
            detail: true,
            filter: ElementFilter {
                root: None,
                roles: Some(roles),
                containing: args.name_contains.clone(),
            },
            max_elements: args.max_elements.clamp(1.0, 10_000.0) as usize,
            screenshot: args.include_screenshot,
            image: ImageOptions { quality, max_width: Some(u16::MAX.into()), ..<_>::default() },
            ..WindowStateParams::default()
        };
        let OpReply { output: state, trace } = self.call::<GetWindowState>(params).await?;
        let WindowControls { elements, omitted, incomplete, .. } =
            state.controls.unwrap_or_default();
        let shot = state.screenshot.as_ref();
        let count = elements.as_ref().map(Vec::len);

        let picture_fault =
            shot.and_then(|it| it.degraded.as_ref()).or(state.no_screenshot.as_ref());
        let tree_fault = match &state.no_tree {
            _ if state.window.responding == Some(false) => Some(("app_hung", "stop_input")),
            Some(_) => Some(("uia_empty", "use_coordinates")),
            None if omitted.is_some() => Some(("uia_truncated", "retry_with_smaller_filters")),
            None if args.include_text && count.unwrap_or(0) == 0 => {
                Some(("uia_empty", "use_coordinates"))
            }
            None => None,
        };
        let faults = [
            picture_fault.map(|note| ("capture_degraded", "activate_first", Some(note))),
            tree_fault.map(|(reason, action)| (reason, action, state.no_tree.as_ref())),
        ];
        let fallbacks = faults.iter().flatten().map(|(reason, action, note)| {
            merge_objects([json!({"reason": reason, "action": action, "note": note})])
        });
        let (text, summary) = elements.map(|elements| tree(&state.window, &elements)).unzip();
        let capture = json!({
            "screenshotRequested": args.include_screenshot, "textRequested": args.include_text,
            "elementsReturned": count,
            "elementsMatched": count.map(|count| count + omitted.unwrap_or(0)),
            "truncated": omitted.is_some() || incomplete.is_some(),
            "degradedReasons": Value::from_iter(faults.iter().flatten().map(|fault| fault.0)),
            "recommendedFallbacks": Value::from_iter(fallbacks),
        });
        let scale =
            shot.map(|shot| CoordinateScale { x: 1.0 / shot.scale_x, y: 1.0 / shot.scale_y });
        let screenshot = shot.map(|shot| {
            merge_objects([json!({
                "screenshotId": convert::screenshot_id(&state.window), "mime": shot.image.mime_type,
                "width": shot.width, "height": shot.height, "byteLength": shot.image.size_bytes,
                "degradedReason": shot.degraded,
            })])
        });
        let fields = merge_objects([json!({
            "window": convert::window_details(&state.window, scale),
            "screenshot": screenshot,
            "text": text,
            "capture": merge_objects([capture].into_iter().chain(summary.flatten())),
            "trace": trace,
        })]);
        Ok((fields, state.screenshot.map(|shot| shot.image)))
    }
}

/// Builds the element tree. Over `TEXT_BUDGET`, returns only the first controls and a summary.
fn tree(window: &WindowInfo, elements: &[ElementDetail]) -> (Value, Option<Value>) {
    let area = window.area.unwrap_or_default();
    let root = |children: Vec<Value>| json!({"role": "Window", "name": window.title, "bounds": convert::rect(area), "children": children});
    let nodes = elements.iter().map(|it| (it.depth, convert::node(it, area.start())));
    let whole = root(convert::build_tree(nodes.collect()));
    let length = whole.to_string().chars().count();
    if length <= TEXT_BUDGET {
        return (whole, None);
    }
    let actionable = elements.iter().filter(|it| convert::is_actionable(it)).count();
    let kept = elements.iter().filter(|it| actionable == 0 || convert::is_actionable(it));
    let kept = kept.take(MAX_SUMMARY_NODES).map(|it| {
        let value = it.value.as_deref().map(|value| shorten(value, 160));
        convert::node(
            &ElementDetail { name: shorten(&it.name, 160), value, ..it.clone() },
            area.start(),
        )
    });
    let kept: Vec<Value> = kept.collect();
    let summary = json!({
        "mode": "actionable_nodes", "originalNodeCount": elements.len(),
        "actionableNodeCount": actionable, "summaryNodeCount": kept.len(),
        "note": "Use role_filter or name_contains for the rest.",
    });
    (
        root(kept),
        Some(json!({"textOmitted": true, "textCharCount": length, "textSummary": summary})),
    )
}
