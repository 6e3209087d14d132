//! Errors, with MCP-AQL's codes and our own reasons, and the envelope that carries a result.

use super::*;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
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

/// Why an operation failed, in a word that programs can match.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorReason {
    // The person has stopped the agent, or is busy.
    Halted,
    Interrupted,
    PersonBusy,
    Locked,
    OffLimits,
    GuardedChord,
    /// A click in the HUD may have been an agent's.
    AgentInput,

    // The input could not be sent, or not all of it.
    HelmTaken,
    Crowded,
    OffScreen,
    Refused,
    Unavailable,
    Lost,
    NotConverged,
    HoldsLost,
    Cancelled,
    Stopping,
    TooLong,

    // The window or element is missing or in the wrong state.
    NoWindow,
    NotFound,
    Ambiguous,
    Stale,
    Hung,
    /// A modal dialog blocks the window.
    Blocked,
    Covered,
    Moved,
    NotInFront,
    OutsideWindow,
    /// The element or window cannot do what was asked.
    Unfit,
    /// The action was done, but reading the value back shows no effect.
    NotTaken,
    TimedOut,
    Vision,
}

#[derive(Clone, Serialize)]
pub struct OpError {
    pub code: ErrorCode,
    pub message: String,
    #[serde(skip_serializing_if = "ErrorDetails::is_empty")]
    pub details: Box<ErrorDetails>,
}

#[skip_serializing_none]
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct ErrorDetails {
    pub reason: Option<ErrorReason>,
    /// The agent that has the helm.
    pub holder: Option<String>,
    /// How far the failed step got.
    #[serde(flatten)]
    pub step: StepReport,
    pub backend: Option<InputRoute>,
    pub failed_step: Option<usize>,
    /// The steps of a sequence that came before the failed one.
    pub steps: Option<Vec<StepReport>>,
    /// Whether every key and button that the agent held is known to be released.
    pub released: Option<bool>,
    pub trace: Option<TraceLocation>,
    /// The fields that MCP-AQL defines for each code. Only clients read them.
    #[serde(flatten)]
    pub other: Params,
}

pub type OpResult<T> = Result<T, OpError>;

impl ErrorDetails {
    pub fn is_empty(&self) -> bool {
        *self == ErrorDetails::default()
    }
}

impl ErrorReason {
    pub fn code(self) -> ErrorCode {
        use ErrorReason::*;
        match self {
            Halted | Interrupted | Locked | OffLimits | GuardedChord | AgentInput => {
                ErrorCode::PermissionDenied
            }
            HelmTaken | Crowded | PersonBusy => ErrorCode::RateLimitExceeded,
            Unavailable | NoWindow | NotFound | Stale | TimedOut => ErrorCode::NotFoundResource,
            OffScreen | Refused | Ambiguous | Blocked | Covered | Moved | NotInFront
            | OutsideWindow | Unfit => ErrorCode::ValidationInvalidValue,
            Lost | NotConverged | HoldsLost | Cancelled | Stopping | TooLong | Hung | NotTaken
            | Vision => ErrorCode::InternalError,
        }
    }
}

impl ErrorCode {
    pub fn with_message(self, message: impl Into<String>) -> OpError {
        OpError { code: self, message: message.into(), details: Box::default() }
    }

    /// MCP-AQL leaves `isError` unset for these.
    pub fn is_recoverable(self) -> bool {
        use ErrorCode::*;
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
    pub fn with_detail(mut self, name: &str, detail: impl Serialize) -> OpError {
        self.details.other.insert(name.to_owned(), to_json(detail));
        self
    }

    /// Adds the operation's shape to an error about its parameters' names or types.
    pub fn with_usage(mut self, operation: &Operation) -> OpError {
        use ErrorCode::*;
        if matches!(
            self.code,
            ValidationMissingParam | ValidationInvalidType | ValidationUnknownParam
        ) {
            self.message =
                format!("{}. Usage: {}", self.message.trim_end_matches('.'), operation.usage());
        }
        self
    }

    pub fn with_reason(mut self, reason: ErrorReason) -> OpError {
        self.details.reason = Some(reason);
        self
    }

    pub fn invalid(param: &str, message: impl std::fmt::Display) -> OpError {
        ErrorCode::ValidationInvalidValue
            .with_message(format!("`{param}`: {message}"))
            .with_detail("param_name", param)
    }

    pub fn missing(param: &str, operation: &str) -> OpError {
        let message = format!("{operation} needs the parameter `{param}`");
        ErrorCode::ValidationMissingParam
            .with_message(message)
            .with_detail("param_name", param)
            .with_detail("operation", operation)
    }

    pub fn wrong_type(param: &str, wanted: &str, found: &Value) -> OpError {
        let found = crate::text::shorten(&found.to_string(), 40);
        let message = format!("`{param}` must be of type {wanted}, and {found} is not");
        ErrorCode::ValidationInvalidType
            .with_message(message)
            .with_detail("param_name", param)
            .with_detail("expected_type", wanted)
    }
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
pub struct ResponseEnvelope<T = Value, E = OpError> {
    pub success: bool,
    pub data: Option<T>,
    pub error: Option<E>,
}

impl From<OpResult<Value>> for ResponseEnvelope {
    fn from(result: OpResult<Value>) -> ResponseEnvelope {
        match result {
            Ok(data) => ResponseEnvelope { success: true, data: Some(data), error: None },
            Err(error) => ResponseEnvelope { success: false, data: None, error: Some(error) },
        }
    }
}

/// The warning for a halt, resume or access change that could not be written to disk.
pub fn not_saved_warning(error: &std::io::Error) -> String {
    format!(
        "this holds now, but could not be saved for a restart ({error}); make room in padhelm's \
         state folder, and it is saved by itself"
    )
}
