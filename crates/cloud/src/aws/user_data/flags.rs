//! The kubelet's flags, and the bootstrap scripts of AL2 and Windows that pass them on.

use churnlab_k8s::Quantity;
use churnlab_k8s::labels::Labels;

use super::startup::{Startup, Unreadable, count, invalid, only_thresholds, reserved, taint};

/// None if the script does not call EKS's.
pub(super) fn amazon_linux_2(script: &str) -> Option<Result<Startup, Unreadable>> {
    let arguments = call(script, "/etc/eks/bootstrap.sh ")?;
    let mut startup = Startup { device_for_pods: "/dev/xvda", ..Startup::default() };
    startup.boot.uses_instance_store = after(&arguments, "--local-disks") == "raid0";
    // The script then leaves the kubelet's own default.
    startup.boot.max_pods = (after(&arguments, "--use-max-pods") == "false").then_some(110);
    Some(apply(after(&arguments, "--kubelet-extra-args"), &mut startup).map(|()| startup))
}

pub(super) fn windows(script: &str) -> Option<Result<Startup, Unreadable>> {
    let arguments = call(script, "& $EKSBootstrapScriptFile ")?;
    let mut startup = Startup { device_for_pods: "/dev/sda1", ..Startup::default() };
    startup.boot.is_windows = true;
    Some(apply(after(&arguments, "-KubeletExtraArgs"), &mut startup).map(|()| startup))
}

/// The words after the last line that starts with `command`.
fn call(script: &str, command: &str) -> Option<Vec<String>> {
    let lines = script.replace("\r", "").replace("\\\n", " ");
    let mut calls = lines
        .lines()
        .filter_map(|line| line.trim_start().trim_start_matches("sudo ").strip_prefix(command));
    shlex::split(calls.next_back()?)
}

fn after<'a>(arguments: &'a [String], flag: &str) -> &'a str {
    arguments.iter().skip_while(|word| *word != flag).nth(1).map_or("", String::as_str)
}

/// A flag that holds a map replaces all of the configuration's, so what it leaves out is not reserved.
pub(super) fn apply(
    line: &str,
    Startup { labels, taints, boot, .. }: &mut Startup,
) -> Result<(), Unreadable> {
    let mut words =
        shlex::split(line).ok_or_else(|| invalid("its flags", line))?.into_iter().peekable();
    while let Some(word) = words.next() {
        let (flag, value) = match word.split_once('=') {
            Some((flag, value)) => (flag, value.to_owned()),
            None => {
                (word.as_str(), words.next_if(|next| !next.starts_with('-')).unwrap_or_default())
            }
        };
        // Only a running script could fill in a variable.
        let items = || value.split(',').filter(|item| !item.is_empty() && !item.contains('$'));
        let pairs = |separator| -> Labels {
            let split = items().map(|item| item.split_once(separator).unwrap_or((item, "")));
            split.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
        };
        match flag {
            "--node-labels" => labels.extend(pairs('=')),
            "--register-with-taints" => {
                let read = |item: &str| {
                    let (key, rest) = item.split_at(item.find(['=', ':']).unwrap_or_default());
                    taint(key, rest.trim_start_matches('='))
                };
                *taints = items().map(read).collect::<Result<_, _>>()?;
            }
            "--max-pods" => boot.max_pods = Some(count(flag, &value)?),
            "--pods-per-core" => boot.pods_per_core = Some(count(flag, &value)?),
            "--kube-reserved" | "--system-reserved" | "--eviction-hard" if value.contains('$') => {
                return Err(invalid(flag, &value));
            }
            "--system-reserved" => boot.system_reserved = reserved(flag, pairs('='))?,
            "--kube-reserved" => {
                boot.kube_reserved = ["cpu", "memory", "ephemeral-storage"]
                    .map(|it| (it.to_owned(), Quantity::ZERO))
                    .into();
                boot.kube_reserved.extend(reserved(flag, pairs('='))?);
            }
            "--eviction-hard" => boot.eviction_hard = only_thresholds(pairs('<')),
            _ => {}
        }
    }
    Ok(())
}
