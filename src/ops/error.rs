//! MCP-AQL's envelope and error codes.

use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    ValidationMissingParam,
    ValidationInvalidType,
    ValidationInvalidValue,
    ValidationUnknownParam,
    ValidationUnknownField,
    ValidationEndpointMismatch,
    ValidationInvalidEncoding,
    ValidationPayloadTooLarge,
    NotFoundOperation,
    NotFoundResource,
    PermissionDenied,
    RateLimitExceeded,
    ConfirmationRequired,
    TokenInvalid,
    TokenExpired,
    TokenScopeMismatch,
    InternalError,
}

#[derive(Clone, Debug, Serialize)]
pub struct OpError {
    pub code: Code,
    pub message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub details: Value,
}

pub type OpResult<T = Value> = Result<T, OpError>;

impl Code {
    pub fn because(self, message: impl Into<String>) -> OpError {
        OpError { code: self, message: message.into(), details: Value::Null }
    }

    /// MCP-AQL leaves `isError` unset for these.
    pub fn is_recoverable(self) -> bool {
        use Code::*;
        matches!(
            self,
            ValidationMissingParam
                | ValidationInvalidType
                | ValidationInvalidValue
                | NotFoundOperation
                | NotFoundResource
                | PermissionDenied
                | RateLimitExceeded
                | ConfirmationRequired
        )
    }
}

impl OpError {
    pub fn with(self, details: Value) -> OpError {
        OpError { details, ..self }
    }

    pub fn invalid(param: &str, message: impl std::fmt::Display) -> OpError {
        let error = Code::ValidationInvalidValue.because(format!("`{param}`: {message}"));
        error.with(json!({"param_name": param}))
    }

    pub fn missing(param: &str, operation: &str) -> OpError {
        let error = Code::ValidationMissingParam
            .because(format!("{operation} needs the parameter `{param}`"));
        error.with(json!({"param_name": param, "operation": operation}))
    }

    pub fn wrong_type(param: &str, wanted: &str, found: &Value) -> OpError {
        let found = crate::words::shorten(&found.to_string(), 40);
        let message = format!("`{param}` must be of type {wanted}, and {found} is not");
        let details = json!({"param_name": param, "expected_type": wanted});
        Code::ValidationInvalidType.because(message).with(details)
    }
}

pub fn envelope(result: OpResult) -> Value {
    match result {
        Ok(data) => json!({"success": true, "data": data}),
        Err(error) => json!({"success": false, "error": error}),
    }
}

/// For the person, of a stop or its lifting.
pub fn not_saved(error: &std::io::Error) -> String {
    format!(
        "this holds now, but could not be saved for a restart ({error}); make room in padhelm's \
         state folder, and it is saved by itself"
    )
}
