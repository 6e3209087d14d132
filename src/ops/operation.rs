//! One row of the operation table, and how a typed handler becomes one.

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::params::Params;
use super::schema::{self, Field, TypeInfo};
use super::{Call, Code, OpResult};
use crate::auth::{Caller, Scope};
use crate::events::to_json;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Category {
    Create,
    Read,
    Update,
    Delete,
    Execute,
}

impl Category {
    pub const ALL: [Category; 5] =
        [Category::Create, Category::Read, Category::Update, Category::Delete, Category::Execute];

    pub fn endpoint(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_destructive(self) -> bool {
        !matches!(self, Category::Create | Category::Read)
    }
}

type Handler = Box<dyn Fn(Call, Params) -> BoxFuture<'static, OpResult> + Send + Sync>;

pub struct Operation {
    pub name: &'static str,
    pub category: Category,
    pub scope: Scope,
    pub summary: &'static str,
    pub person_only: bool,
    /// It can only hold agents back or let go of a key, so it is never refused in doubt.
    pub only_restrains: bool,
    pub params: Vec<Field>,
    /// The result's type, then those inside it.
    pub types: fn() -> Vec<TypeInfo>,
    pub handler: Handler,
}

pub struct Head {
    pub name: &'static str,
    pub category: Category,
    pub scope: Scope,
    pub summary: &'static str,
}

impl Head {
    pub fn does<P, R, F>(self, handler: fn(Call, P) -> F) -> Operation
    where
        P: DeserializeOwned + JsonSchema + 'static,
        R: Serialize + JsonSchema,
        F: Future<Output = OpResult<R>> + Send + 'static,
    {
        let Head { name, category, scope, summary } = self;
        let handler: Handler = Box::new(move |call, params| {
            let running = serde_json::from_value(params.into())
                .map(|params| handler(call, params))
                .map_err(|error| Code::ValidationInvalidValue.because(error.to_string()));
            Box::pin(async { running?.await.map(to_json) })
        });
        let (params, types) = (schema::parameters::<P>(), schema::result_types::<R>);
        Operation {
            name,
            category,
            scope,
            summary,
            person_only: false,
            only_restrains: false,
            params,
            types,
            handler,
        }
    }
}

impl Operation {
    pub(super) fn for_the_person(self) -> Operation {
        Operation { person_only: true, ..self }
    }

    pub(super) fn restraining(self) -> Operation {
        Operation { only_restrains: true, ..self.for_the_person() }
    }

    /// A misheard word must delete nothing, and no command may start another.
    pub fn is_open_to(&self, caller: &Caller) -> bool {
        let is_mild = matches!(self.category, Category::Read | Category::Update);
        caller.has(self.scope)
            && (!caller.is_voice_agent || (is_mild && self.name != "submit_voice_command"))
    }

    pub fn takes(&self, param: &str) -> bool {
        self.params.iter().any(|it| it.name == param)
    }

    /// In a dry run, the handler of any other operation that changes something is not called.
    pub fn heeds_dry_run(&self) -> bool {
        self.takes("dry_run") || ["release_board", "end_turn"].contains(&self.name)
    }

    pub fn is_traceable(&self) -> bool {
        matches!(self.scope, Scope::Input | Scope::Screen)
    }

    /// Its own parameters, and those that every operation of its category takes.
    pub fn accepted(&self) -> Vec<Field> {
        let input = "The parameters above, nested. Objects merge into what is there; null deletes.";
        let fields = "Result fields to keep, as names or dotted paths; or `minimal`, the first and any picture.";
        let input =
            (self.category == Category::Update).then(|| Field::optional("input", "object", input));
        let shared = input.into_iter().chain([Field::optional("fields", "string | array", fields)]);
        let trace = "Whether to keep evidence of this call; or {enabled, folder, session, turn}.";
        let trace =
            self.is_traceable().then(|| Field::optional("trace", "boolean | object", trace));
        self.params.iter().cloned().chain(shared).chain(trace).collect()
    }
}
