//! Browsing and deleting traces, and turning them on.

use super::editing::{Edit, Editor};
use super::*;
use crate::config::Config;
use crate::trace::{Trace, browsing};

handlers! {
    ListTraces => list_traces,
    DeleteTrace => delete_trace,
    GetTrace => get_trace,
    GetTracePicture => get_trace_picture,
    SetTracing => set_tracing,
}

async fn list_traces(trace: Arc<Trace>, _: NoParams) -> OpResult<TraceList> {
    let root = trace.folder();
    let enabled = trace.is_enabled();
    Ok(TraceList { turns: in_background(move || browsing::turns(&root)).await, enabled })
}

async fn delete_trace(trace: Arc<Trace>, which: DeleteTraceParams) -> OpResult<DeletedTraces> {
    let root = trace.folder();
    match in_background(move || browsing::delete(&root, &which.session, which.turn.as_deref()))
        .await
    {
        Ok(0) => {
            Err(Code::NotFoundResource.because("there is no such trace; list the traces again"))
        }
        Ok(actions) => Ok(DeletedTraces { actions }),
        Err(error) => {
            Err(Code::InternalError.because(format!("the trace cannot be deleted: {error}")))
        }
    }
}

async fn get_trace(trace: Arc<Trace>, which: TraceTurnId) -> OpResult<TracedTurn> {
    let root = trace.folder();
    let read = move || browsing::actions(&root, &which.session, &which.turn);
    let (actions, omitted) = in_background(read).await;
    let tell = |action: browsing::Action| {
        let operation = find_operation(&action.request.operation, true).ok()?;
        let params = &action.request.params;
        let ok = action.evidence.is_success();
        let is_dry_run = action.evidence.simulated || params.get("dry_run") == Some(&true.into());
        Some(TracedAction {
            summary: CallSummary::of(operation, params).summary(ok, is_dry_run),
            operation: operation.name,
            ok,
            started_at: action.started_at,
            duration_ms: action.evidence.duration_ms.map(|ms| ms as u64),
            pictures: action.pictures(),
            id: action.id,
        })
    };
    if actions.is_empty() {
        return Err(Code::NotFoundResource.because("there is no such turn; list the traces again"));
    }
    let actions = actions.into_iter().filter_map(tell).collect();
    Ok(TracedTurn { actions, omitted: (omitted > 0).then_some(omitted) })
}

async fn get_trace_picture(trace: Arc<Trace>, wanted: TracePictureId) -> OpResult<TracedPicture> {
    let root = trace.folder();
    let TracePictureId { which, action, picture } = wanted;
    let read = move || browsing::picture(&root, [&which.session, &which.turn, &action, &picture]);
    let missing =
        || Code::NotFoundResource.because("there is no such picture; it may have aged out");
    let (mime_type, bytes) = in_background(read).await.ok_or_else(missing)?;
    Ok(TracedPicture { image: Image::new(mime_type, &bytes) })
}

async fn set_tracing(
    editor: Editor,
    TracingParams { enabled, options }: TracingParams,
) -> OpResult<EditResult> {
    let propose = move |config: &Config| {
        config.edited(|draft| {
            draft.set_setting("trace", "enabled", enabled.into());
            Ok(())
        })
    };
    let summary = format!("turn tracing {}", if enabled { "on" } else { "off" });
    Edit::new(summary, propose).make(editor, options).await
}
