//! Reads a launch template's user data as each of EKS's images does. No script is run.

mod bottlerocket;
mod flags;
mod node_config;
mod startup;

use mailparse::parse_mail;

pub(super) use startup::{Startup, Unreadable};

const NODE_CONFIG: &str = "application/node.eks.aws";

pub(super) fn read(user_data: &[u8]) -> Result<Startup, Unreadable> {
    let text = String::from_utf8_lossy(user_data);
    let text = text.trim_start();
    if text.starts_with("<powershell>") {
        return flags::windows(text).unwrap_or(Err(Unreadable::NoKubelet));
    }
    if let Some(startup) = bottlerocket::read(text) {
        return startup;
    }
    let (mut configs, mut scripts) = (Vec::new(), Vec::new());
    if text.starts_with("MIME-Version:") || text.starts_with("Content-Type:") {
        for part in parse_mail(text.as_bytes())?.parts().filter(|part| part.subparts.is_empty()) {
            let list = if part.ctype.mimetype == NODE_CONFIG { &mut configs } else { &mut scripts };
            list.push(String::from_utf8_lossy(&part.get_body_raw()?).into_owned());
        }
    } else {
        let list = if text.starts_with("#!") { &mut scripts } else { &mut configs };
        list.push(text.to_owned());
    }
    configs.retain(|config| !config.trim().is_empty());
    let bootstrap = scripts.iter().rev().find_map(|script| flags::amazon_linux_2(script));
    let (mut startup, own_scripts) = match bootstrap {
        _ if !configs.is_empty() => (node_config::read(&configs)?, 0),
        Some(startup) => (startup?, 1),
        None => return Err(Unreadable::NoKubelet),
    };
    startup.has_scripts = scripts.len() > own_scripts;
    Ok(startup)
}
