//! Operation metadata, and the macro that declares operations.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use serde::de::DeserializeOwned;

use super::schema::{SchemaField, TypeInfo};
use super::*;
use crate::text::{did_you_mean, shorten};

/// An operation as a type, for calls that the compiler checks: `ops.call::<Click>(…)`.
pub trait Op: 'static {
    type Params: Serialize + DeserializeOwned + JsonSchema + Any + Send;
    type Output: Serialize + JsonSchema + Any + Send;

    fn info() -> &'static Operation;
}

pub struct Operation {
    pub name: &'static str,
    pub category: OpCategory,
    pub scope: Scope,
    pub flags: &'static [OpFlag],
    /// For the action log: the verb, its past tense, and a template for the rest.
    pub log_phrase: Option<(&'static str, &'static str, &'static str)>,
    pub doc: &'static str,
    pub params: LazyLock<Vec<SchemaField>>,
    /// The result's type, then the types inside it.
    pub result_types: fn() -> Vec<TypeInfo>,
    /// The JSON Schemas of its parameters and of its result.
    pub schemas: [fn(&mut schemars::SchemaGenerator) -> schemars::Schema; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub enum OpFlag {
    /// Agents cannot call it, and `introspect` hides it from them.
    PersonOnly,
    /// It only stops agents or releases a key, so it runs even if an agent may have clicked the HUD.
    StopsInput,
    /// It can be a step of `run_sequence`.
    UsableAsStep,
    /// It releases keys or buttons, so no rate limit or trace screenshot may delay it.
    ReleasesInput,
    /// Its handler runs in a dry run too, though it has no `dry_run` parameter.
    HandlesDryRun,
    /// Each MCP-AQL tool accepts it, whatever the tool's category.
    InEveryTool,
    /// A voice command cannot call it, or one command could start another.
    NoVoice,
    /// No key can be bound to it: it would press keys in a loop, skip the long press that
    /// approves, or do set-up that belongs to the owner.
    NoKey,
}

/// The operations that one file declares, and that file's name.
pub struct OperationGroup(pub &'static str, pub &'static [fn() -> &'static Operation]);

inventory::collect!(OperationGroup);

/// Declares operations. Each becomes a type that implements [`Op`], and a row of [`all_operations`]:
/// `Type = "name"(Params) -> Output, Category, Scope, [traits], (phrase);` The last two are optional.
macro_rules! operations {
    ($(
        $(#[doc = $doc:literal])+
        $op:ident = $name:literal($params:ty) -> $output:ty, $category:ident, $scope:ident
        $(, [$($flag:ident),+])? $(, ($($word:literal),+))?;
    )+) => {
        $(
            $(#[doc = $doc])+
            pub enum $op {}

            impl Op for $op {
                type Params = $params;
                type Output = $output;

                fn info() -> &'static Operation {
                    static INFO: Operation = Operation {
                        name: $name,
                        category: OpCategory::$category,
                        scope: Scope::$scope,
                        flags: &[$($(OpFlag::$flag),+)?],
                        log_phrase: [$(Some(($($word),+)),)? None][0],
                        doc: concat!($($doc),+),
                        params: std::sync::LazyLock::new(schema::parameters::<$params>),
                        result_types: schema::result_types::<$output>,
                        schemas: [|it| it.subschema_for::<$params>(), |it| it.subschema_for::<$output>()],
                    };
                    &INFO
                }
            }
        )+
        inventory::submit!(OperationGroup(file!(), &[$($op::info),+]));
    };
}

pub(crate) use operations;

pub fn all_operations() -> impl Iterator<Item = &'static Operation> {
    static ALL: LazyLock<Vec<&Operation>> = LazyLock::new(|| {
        let mut groups = Vec::from_iter(inventory::iter::<OperationGroup>);
        groups.sort_by_key(|group| group.0);
        groups.iter().flat_map(|group| group.1).map(|info| info()).collect()
    });
    ALL.iter().copied()
}

pub fn offered_operations(is_person: bool) -> impl Iterator<Item = &'static Operation> {
    all_operations().filter(move |it| is_person || !it.has_flag(OpFlag::PersonOnly))
}

/// `is_person` only decides which names the error may suggest.
pub fn find_operation(name: &str, is_person: bool) -> OpResult<&'static Operation> {
    all_operations().find(|it| it.name == name).ok_or_else(|| {
        let name = shorten(name, 64);
        let hint = did_you_mean(&name, offered_operations(is_person).map(|it| it.name));
        let hint = hint.unwrap_or_else(|| "`introspect` lists them".to_owned());
        let error = ErrorCode::NotFoundOperation
            .with_message(format!("there is no operation `{name}`; {hint}"));
        error.with_detail("operation", name)
    })
}

impl PartialEq for Operation {
    fn eq(&self, other: &Operation) -> bool {
        self.name == other.name
    }
}

impl Eq for Operation {}

impl Hash for Operation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Operation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Operation {
    pub fn is<O: Op>(&self) -> bool {
        self == O::info()
    }

    pub fn has_flag(&self, wanted: OpFlag) -> bool {
        self.flags.contains(&wanted)
    }

    pub fn summary(&self) -> &'static str {
        self.doc.trim_start()
    }

    /// Its shape in one line, such as `scroll {direction: "up"|"down", lines?: integer}`.
    pub fn usage(&self) -> String {
        let describe = |field: &SchemaField| {
            let choices = field
                .choices
                .as_ref()
                .map(|all| Vec::from_iter(all.iter().map(Value::to_string)).join("|"));
            format!(
                "{}{}: {}",
                field.name,
                if field.required { "" } else { "?" },
                choices.unwrap_or_else(|| field.kind.replace(' ', ""))
            )
        };
        format!("{} {{{}}}", self.name, Vec::from_iter(self.params.iter().map(describe)).join(", "))
    }

    pub fn has_param(&self, param: &str) -> bool {
        self.params.iter().any(|it| it.name == param)
    }

    pub fn may_need_approval(&self) -> bool {
        self.has_param("confirmation_token")
    }

    /// A misheard word must not delete anything or send input.
    pub fn is_allowed_by_voice(&self) -> bool {
        matches!(self.category, OpCategory::Read | OpCategory::Update)
            && !self.has_flag(OpFlag::NoVoice)
    }

    pub fn is_traceable(&self) -> bool {
        matches!(self.scope, Scope::Input | Scope::Screen)
    }

    /// Its own parameters, plus the shared `input`, `fields` and `trace` where they apply.
    pub fn accepted_params(&self) -> Vec<SchemaField> {
        let input = "The parameters above, nested. Objects merge into what is there; null deletes.";
        let fields = "Result fields to keep, as names or dotted paths; or `minimal`, the first and any picture.";
        let input = (self.category == OpCategory::Update)
            .then(|| SchemaField::optional("input", "object", input));
        let shared =
            input.into_iter().chain([SchemaField::optional("fields", "string | array", fields)]);
        let trace = "Whether to keep evidence of this call; or {enabled, folder, session, turn}.";
        let trace =
            self.is_traceable().then(|| SchemaField::optional("trace", "boolean | object", trace));
        self.params.iter().cloned().chain(shared).chain(trace).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OpCategory {
    Create,
    Read,
    Update,
    Delete,
    Execute,
}

impl OpCategory {
    pub const ALL: [OpCategory; 5] = [
        OpCategory::Create,
        OpCategory::Read,
        OpCategory::Update,
        OpCategory::Delete,
        OpCategory::Execute,
    ];

    pub fn endpoint(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_destructive(self) -> bool {
        !matches!(self, OpCategory::Create | OpCategory::Read)
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    Serialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Observe,
    Screen,
    Input,
    Configure,
    Control,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Which MCP-AQL tools a connection is offered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AqlMode {
    #[default]
    #[serde(alias = "crude")]
    Semantic,
    Single,
    All,
}

impl AqlMode {
    pub const ENV_VAR: &str = "MCP_AQL_ENDPOINT_MODE";
    pub const SINGLE_TOOL: &str = "mcp_aql";

    pub fn tool_for(self, category: OpCategory) -> String {
        match self {
            AqlMode::Single => Self::SINGLE_TOOL.to_owned(),
            AqlMode::Semantic | AqlMode::All => format!("mcpaql_{}", category.endpoint()),
        }
    }
}
