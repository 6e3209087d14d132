//! Restores deleted state files, since they hold halts, revocations and the daemon's address.

use std::time::Duration;

use tokio::sync::mpsc;
use tokio::time::sleep;

use crate::auth::{Tokens, read_owner_token};
use crate::home::{Home, Shelf, Tenancy, Watch};

/// Lets a recursive delete finish before anything is restored.
const QUIET: Duration = Duration::from_millis(250);
const RETRY_EVERY: Duration = Duration::from_secs(2);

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
    let files = ["halt.json", "revoked.json", "token"].map(|name| home.state_file(name));
    let files = [&files[..], &[home.address_file()]].concat();
    loop {
        watch.aim(&files);
        sleep(QUIET).await;
        shelf.save_missing();
        if let Err(error) = restore(home, tenancy, port, tokens) {
            tracing::error!("commands cannot reach the daemon: {error:#}");
            sleep(RETRY_EVERY).await;
        } else {
            watch.aim(&files);
            changes.recv().await;
        }
    }
}

fn restore(home: &Home, tenancy: &mut Tenancy, port: u16, tokens: &Tokens) -> anyhow::Result<()> {
    let is_all_gone = home.address().is_none();
    if is_all_gone {
        home.create()?;
        if let Some(new) = home.move_in()? {
            *tenancy = new;
        }
    }
    if read_owner_token(home).is_err() {
        // Deleting the token alone is how the person asks for a new one.
        tokens.write_owner_token(home, !is_all_gone)?;
    }
    if is_all_gone {
        tenancy.announce(port)?;
        tracing::warn!("the state folder was deleted, and has been put back");
    }
    Ok(())
}
