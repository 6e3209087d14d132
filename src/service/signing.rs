//! Signs the binary on macOS, where permissions are tied to the signature. cargo's ad hoc one is a
//! hash of the build, so each upgrade would lose them while Settings still showed them granted.

use std::path::Path;

use anyhow::Context;

use super::LABEL;
use crate::actions::{run_utility, run_utility_with_dialog};
use crate::platform;

const IDENTITY: &str = "padhelm local signing";
const OPENSSL_CONFIG: &str = "[req]\ndistinguished_name = name\nx509_extensions = uses\nprompt = no\n\
    [name]\nCN = padhelm local signing\n\
    [uses]\nbasicConstraints = critical,CA:false\nkeyUsage = critical,digitalSignature\n\
    extendedKeyUsage = critical,codeSigning\n";

/// Creates a self-signed, untrusted signing certificate in the login keychain.
async fn create_identity() -> anyhow::Result<()> {
    let scratch = platform::private_temp_dir()?;
    let [request, key, certificate, bundle] =
        ["request.cnf", "key.pem", "certificate.pem", "identity.p12"]
            .map(|name| scratch.path().join(name).display().to_string());
    std::fs::write(&request, OPENSSL_CONFIG)?;
    #[rustfmt::skip]
    let steps: [&[&str]; 2] = [
        &["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "7300", "-config", &request, "-keyout", &key, "-out", &certificate],
        // The keychain rejects a bundle that has no password or uses OpenSSL 3's default ciphers.
        &["pkcs12", "-export", "-inkey", &key, "-in", &certificate, "-out", &bundle, "-passout", "pass:padhelm",
          "-keypbe", "PBE-SHA1-3DES", "-certpbe", "PBE-SHA1-3DES", "-macalg", "sha1"],
    ];
    for step in steps {
        run_utility("openssl", step).await?;
    }
    run_utility_with_dialog(
        "security",
        &["import", &bundle, "-P", "padhelm", "-T", "/usr/bin/codesign"],
    )
    .await
    .map(drop)
}

pub async fn install_signed(binary: &Path, target: &Path) -> anyhow::Result<()> {
    if run_utility("security", &["find-certificate", "-c", IDENTITY]).await.is_err() {
        create_identity()
            .await
            .context("no signing identity can be made; unlock the login keychain")?;
    }
    // Renamed into place, since macOS kills a program whose file is written to.
    let temp_path = target.with_extension("new");
    let copied = std::fs::create_dir_all(target.with_file_name(""))
        .and_then(|()| std::fs::copy(binary, &temp_path));
    copied.with_context(|| format!("cannot copy padhelm to {}", temp_path.display()))?;
    let signing =
        ["--force", "--sign", IDENTITY, "--identifier", LABEL, &temp_path.to_string_lossy()];
    run_utility_with_dialog("codesign", &signing)
        .await
        .context("padhelm cannot be signed; allow codesign to use the key")?;
    Ok(std::fs::rename(temp_path, target)?)
}
