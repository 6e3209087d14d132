//! Puts the state folder back if it is deleted, since commands find the daemon through it.

use std::time::Duration;

use tokio::sync::mpsc;

use crate::auth::Tokens;
use crate::home::{Home, Shelf, Tenancy, Watch};

/// Whoever deletes the folder gets to finish first.
const QUIET: Duration = Duration::from_millis(250);

/// Never returns.
pub async fn keep_state_folder(
    home: &Home,
    tenancy: &mut Tenancy,
    port: u16,
    shelf: &Shelf,
    tokens: &Tokens,
) {
    let (changed, mut changes) = mpsc::channel(1);
    let mut watch = match Watch::new(move || _ = changed.try_send(())) {
        Ok(watch) => watch,
        Err(error) => {
            tracing::warn!("a deleted state folder will go unnoticed: {error}");
            return std::future::pending().await;
        }
    };
    loop {
        watch.aim(&[home.address_file()]);
        if home.address().is_none() {
            let restored = restore(home, tenancy, port, tokens);
            shelf.save_again();
            let Err(error) = restored else {
                tracing::warn!("the state folder was deleted, and has been put back");
                continue;
            };
            tracing::error!("commands cannot find the daemon: {error:#}");
            // What the attempt itself changed must not set off another.
            tokio::time::sleep(QUIET).await;
            _ = changes.try_recv();
        }
        changes.recv().await;
        tokio::time::sleep(QUIET).await;
    }
}

fn restore(home: &Home, tenancy: &mut Tenancy, port: u16, tokens: &Tokens) -> anyhow::Result<()> {
    home.create()?;
    if let Some(new) = home.move_in()? {
        *tenancy = new;
    }
    tokens.restore_owner_token(home)?;
    Ok(tenancy.announce(port)?)
}
