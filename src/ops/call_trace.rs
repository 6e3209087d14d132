//! Runs a call's handler, and writes a trace of it if that is asked for.

use serde_json::Value;

use super::handler::registrations;
use super::{AnyReply, CallContext, OpReply, Services, is_simulated};
use crate::api::*;
use crate::desktop::{CaptureTarget, ScreenshotOptions};

fn trace_options(call: &CallContext, given: Option<Value>) -> OpResult<TraceOptions> {
    let options = match given {
        None | Some(Value::Null) => call.options.trace.clone(),
        Some(Value::Bool(enabled)) => {
            TraceOptions { enabled: Some(enabled), ..TraceOptions::default() }
        }
        Some(other) => serde_json::from_value(other).map_err(|it| OpError::invalid("trace", it))?,
    };
    match &options.folder {
        Some(folder) if !folder.is_absolute() => {
            Err(OpError::invalid("trace", "its folder must be an absolute path"))
        }
        // Screenshots are written there, so the caller must already be able to capture and type.
        Some(_) if !(call.caller.has(Scope::Input) && call.caller.has(Scope::Screen)) => {
            Err(ErrorCode::PermissionDenied
                .with_message("choosing the trace's folder needs the `input` and `screen` scopes"))
        }
        _ => Ok(options),
    }
}

async fn run_handler(
    services: &Services,
    call: &CallContext,
    request: AnyRequest,
) -> OpResult<Box<dyn AnyOutput>> {
    let missing = || ErrorCode::InternalError.with_message("this operation has no handler");
    let handler = registrations(call.operation).next().ok_or_else(missing)?;
    (handler.start)(services, call, request)?.await
}

pub async fn run(
    services: &Services,
    call: CallContext,
    mut request: AnyRequest,
) -> OpResult<AnyReply> {
    let operation = call.operation;
    let mut record = None;
    if operation.is_traceable() {
        let options = trace_options(&call, request.json.remove("trace"))?;
        record = services.trace.begin(&call.caller, operation.name, &request.json, options);
    }
    if operation.is::<EndTurn>() {
        services.trace.end_turn(&call.caller);
    }
    let Some(mut record) = record else {
        return Ok(OpReply { output: run_handler(services, &call, request).await?, trace: None });
    };

    let takes_screenshots =
        operation.scope == Scope::Input && !operation.has_flag(OpFlag::ReleasesInput);
    let picture = async || {
        takes_screenshots.then_some(())?;
        let shot = services.desktop.read(|session| {
            session.screenshot(&CaptureTarget::Screen, ScreenshotOptions::default())
        });
        Some(shot.await.ok()?.bytes)
    };
    {
        // Without the lock, a call that needs no picture would overtake the one before it.
        let _in_order = services.trace.order_lock.lock().await;
        record.add_picture("before", picture().await);
    }
    record.start_clock();
    let result = run_handler(services, &call, request).await;
    let simulated = result.as_deref().is_ok_and(is_simulated);
    record.set_outcome(result.as_deref().map(AnyOutput::to_json).map_err(to_json), simulated);
    record.add_picture("after", picture().await);
    let trace = Some(match record.write().await {
        Ok(folder) => TraceLocation::Folder(folder),
        Err(error) => TraceLocation::Error(format!("the trace cannot be written: {error}")),
    });
    match result {
        Ok(output) => Ok(OpReply { output, trace }),
        Err(mut error) => {
            error.details.trace = trace;
            Err(error)
        }
    }
}
