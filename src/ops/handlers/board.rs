//! The board's serial port.

use super::*;
use crate::board::{self};
use crate::helm::FailureCause;

handlers! { ListPorts => list_ports, ReleaseBoard => release_board }

async fn list_ports(_: NoParams) -> OpResult<PortList> {
    let ports = run_blocking(board::list_ports).await.map_err(|error| {
        ErrorCode::InternalError.with_message(format!("the serial ports cannot be listed: {error}"))
    })?;
    Ok(PortList { ports })
}

async fn release_board(call: CallContext, helm: Helm, _: NoParams) -> OpResult<BoardReleased> {
    if let Some(holder) = helm.competing_holder(&call.agent()) {
        return Err(FailureCause::HeldByOther(holder).into());
    }
    if !call.options.dry_run {
        helm.release_board().await?;
    }
    Ok(BoardReleased { board: helm.board() })
}
