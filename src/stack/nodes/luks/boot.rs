//! Whether crypttab will open an encrypted device at the next boot.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use crate::{
    host::{BlockDevice, Program, boot},
    stack::Mismatch,
};

pub fn check(mapping: &BlockDevice) -> Result<Vec<Mismatch>> {
    let (name, below) = (mapping.read("dm/name")?, mapping.slaves());
    let differs = |finding: String| Ok(vec![Mismatch::new(boot::CRYPTTAB, finding)]);
    let Some(fields) = boot::table(boot::CRYPTTAB).into_iter().find(|fields| fields[0] == name)
    else {
        return differs(format!("it has no line for {name}, so that is not opened at boot"));
    };
    let field = |place: usize| fields.get(place).map_or("", String::as_str);
    let opens = |device: &BlockDevice| {
        let args = ["open", "--test-passphrase", "--key-file", field(2), &device.to_string()];
        Program::new("cryptsetup", args).run().is_ok()
    };
    // systemd finds a key of the mapping's name by itself, and a token needs none.
    let unlocks_itself = Path::new(&format!("/etc/cryptsetup-keys.d/{name}.key")).exists()
        || ["tpm2-device=", "fido2-device=", "pkcs11-uri=", "keyscript=", "_netdev"]
            .iter()
            .any(|option| field(3).contains(option));
    if !boot::reads_crypttab() {
        differs("nothing reads it at boot; install the package systemd-cryptsetup".into())
    } else if !boot::names_for_good(field(1), &below)? {
        differs(format!(
            "its line for {name} names {}, which may not be its device at the next boot",
            field(1)
        ))
    } else if field(3).split(',').contains("noauto") {
        differs(format!("its line for {name} has `noauto`, so that is not opened at boot"))
    } else if !field(3).split(',').contains("nofail") {
        differs(format!("its line for {name} lacks `nofail`, so a missing disk can stop the boot"))
    } else if ["", "none", "-"].contains(&field(2)) && !unlocks_itself {
        differs(format!("its line for {name} names no key, so the boot waits for a passphrase"))
    } else if field(2).starts_with('/') && !below.iter().all(opens) {
        differs(format!("the key {} is missing, or does not open {name}", field(2)))
    } else {
        Ok(Vec::new())
    }
}
