//! Connects an operation to its handler, and gives the handler the parts that it asks for.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use super::{Call, DaemonInfo, Parts};
use crate::api::{AnyOutput, AnyRequest, Op, OpResult, Operation};
use crate::auth::{Roster, Tokens};
use crate::config::ConfigFile;
use crate::desktop::Desktop;
use crate::engine::Engine;
use crate::events::Events;
use crate::helm::Helm;
use crate::keypad::Keypads;
use crate::prompts::Prompts;
use crate::trace::Trace;
use crate::voice::Voice;

pub type Running = BoxFuture<'static, OpResult<Box<dyn AnyOutput>>>;

pub struct Registration {
    pub operation: fn() -> &'static Operation,
    pub start: fn(&Parts, &Call, AnyRequest) -> OpResult<Running>,
}

inventory::collect!(Registration);

/// Registers each function as the handler of an operation: `handlers! { Click => click }`.
macro_rules! handlers {
    ($($op:ty => $handler:expr),+ $(,)?) => {$(
        inventory::submit!($crate::ops::handler::Registration {
            operation: <$op as Op>::info,
            start: |parts, call, request| {
                let params = request.into_params::<$op>()?;
                Ok($crate::ops::handler::Handler::<$op, _>::start($handler, parts, call, params))
            },
        });
    )+};
}

pub fn registrations(operation: &Operation) -> impl Iterator<Item = &'static Registration> {
    inventory::iter::<Registration>().filter(move |it| (it.operation)() == operation)
}

/// Something that a handler can take as an argument.
pub trait Part {
    fn get(parts: &Parts, call: &Call) -> Self;
}

impl Part for Call {
    fn get(_: &Parts, call: &Call) -> Call {
        call.clone()
    }
}

macro_rules! parts {
    ($($field:ident: $part:ty),+) => {$(
        impl Part for $part {
            fn get(parts: &Parts, _: &Call) -> $part {
                parts.$field.clone()
            }
        }
    )+};
}

parts! {
    engine: Engine, keypads: Arc<Keypads>, config: Arc<ConfigFile>, helm: Helm, desktop: Desktop,
    voice: Voice, trace: Arc<Trace>, events: Events, prompts: Arc<Prompts>, tokens: Arc<Tokens>,
    roster: Arc<Roster>, daemon: Arc<DaemonInfo>
}

/// Defines a struct of parts that is a part itself, for handlers that share some logic.
macro_rules! bundle {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $part:ty),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name { $(pub $field: $part),+ }

        impl $crate::ops::handler::Part for $name {
            fn get(parts: &$crate::ops::Parts, call: &Call) -> $name {
                $name { $($field: $crate::ops::handler::Part::get(parts, call)),+ }
            }
        }
    };
}

pub(super) use {bundle, handlers};

/// An async function that takes any parts, then the parameters of `O`, and returns its result.
pub trait Handler<O: Op, Args> {
    fn start(self, parts: &Parts, call: &Call, params: O::Params) -> Running;
}

macro_rules! impl_handler {
    ($(($($part:ident),*))+) => {$(
        impl<O: Op, F, R, $($part: Part),*> Handler<O, ($($part,)*)> for F
        where
            F: FnOnce($($part,)* O::Params) -> R,
            R: Future<Output = OpResult<O::Output>> + Send + 'static,
        {
            fn start(self, _parts: &Parts, _call: &Call, params: O::Params) -> Running {
                let running = self($($part::get(_parts, _call),)* params);
                Box::pin(async { Ok(Box::new(running.await?) as Box<dyn AnyOutput>) })
            }
        }
    )+};
}

impl_handler!(()(A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E)(A, B, C, D, E, G));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operation_has_one_handler() {
        assert!(crate::api::all_operations().count() > 80);
        for operation in crate::api::all_operations() {
            assert_eq!(registrations(operation).count(), 1, "{}", operation.name);
        }
    }
}
