//! Turns at the helm, the person's halt, and the board's port.

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::NoParams;
use crate::board::{self, Port};
use crate::events::BoardState;
use crate::helm::Cause;
use crate::ops::{Call, Code, OpResult, not_saved};

/// The end of a turn.
#[derive(Serialize, JsonSchema)]
pub struct TurnEnded {
    /// False if the turn had ended already, or never begun.
    had_helm: bool,
}

pub async fn end_turn(call: Call, _: NoParams) -> OpResult<TurnEnded> {
    Ok(TurnEnded { had_helm: call.helm.end_turn(call.agent()).await? })
}

/// Whether agents may send input.
#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
pub struct Halt {
    halted: bool,
    /// Present if it could not be saved, or a key or button may still be down.
    warning: Option<String>,
}

pub async fn halt_agents(call: Call, _: NoParams) -> OpResult<Halt> {
    call.helm.halt();
    let (saved, released) = tokio::join!(call.helm.save_halt(), call.helm.confirm_halt());
    let stuck = released.err().map(|error| format!("a key may still be down: {error}"));
    let warnings = Vec::from_iter(saved.err().map(|it| not_saved(&it)).into_iter().chain(stuck));
    Ok(Halt { halted: true, warning: (!warnings.is_empty()).then(|| warnings.join("; ")) })
}

pub async fn resume_agents(call: Call, _: NoParams) -> OpResult<Halt> {
    call.helm.resume();
    Ok(Halt { halted: false, warning: call.helm.save_halt().await.err().map(|it| not_saved(&it)) })
}

/// The serial ports.
#[derive(Serialize, JsonSchema)]
pub struct Ports {
    ports: Vec<Port>,
}

pub async fn list_ports(_: Call, _: NoParams) -> OpResult<Ports> {
    let failed = |error: &dyn std::fmt::Display| {
        Code::InternalError.because(format!("the serial ports cannot be listed: {error}"))
    };
    let listed = tokio::task::spawn_blocking(board::list_ports).await.map_err(|it| failed(&it))?;
    Ok(Ports { ports: listed.map_err(|error| failed(&error))? })
}

/// The board after it was handed back.
#[derive(Serialize, JsonSchema)]
pub struct BoardReleased {
    /// Null if the daemon leaves boards alone.
    board: Option<BoardState>,
}

pub async fn release_board(call: Call, _: NoParams) -> OpResult<BoardReleased> {
    if let Some(holder) = call.helm.rival_of(&call.agent()) {
        return Err(Cause::Taken(holder).into());
    }
    if !call.door.dry_run {
        call.helm.hand_back_board().await?;
    }
    Ok(BoardReleased { board: call.helm.board() })
}
