//! The board's serial port.

use super::*;
use crate::board::{self};
use crate::helm::Cause;

handlers! { ListPorts => list_ports, ReleaseBoard => release_board }

async fn list_ports(_: NoParams) -> OpResult<PortList> {
    let ports = in_background(board::list_ports).await.map_err(|error| {
        Code::InternalError.because(format!("the serial ports cannot be listed: {error}"))
    })?;
    Ok(PortList { ports })
}

async fn release_board(call: Call, helm: Helm, _: NoParams) -> OpResult<BoardReleased> {
    if let Some(holder) = helm.rival_of(&call.agent()) {
        return Err(Cause::Taken(holder).into());
    }
    if !call.options.dry_run {
        helm.hand_back_board().await?;
    }
    Ok(BoardReleased { board: helm.board() })
}
