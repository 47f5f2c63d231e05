//! The one place where the lab reads a cluster that it did not make. It sends paged list requests, and nothing else.

use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use churnlab_import::{Dump, KINDS, Kind};
use kube::Resource;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::Request;
use serde_json::Value;

use crate::status::{BadInput, refuse};

const PAGE_SIZE: u32 = 500;
const PAGE_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) fn read(
    context: &str,
    kubeconfig: Option<&Path>,
    dump: &mut Dump,
) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let client = connect(context, kubeconfig).await?;
        for kind in KINDS {
            list(&client, context, kind, dump).await?;
        }
        Ok(())
    })
}

async fn connect(context: &str, path: Option<&Path>) -> anyhow::Result<kube::Client> {
    let unusable = |error: &(dyn std::error::Error + 'static)| {
        BadInput(format!(
            "cannot use the context `{context}`: {}",
            churnlab_runner::error_chain(error)
        ))
    };
    let kubeconfig = path
        .map_or_else(Kubeconfig::read, Kubeconfig::read_from)
        .map_err(|error| unusable(&error))?;
    let names: Vec<_> = kubeconfig.contexts.iter().map(|it| it.name.as_str()).collect();
    let Some(named) = kubeconfig.contexts.iter().find(|it| it.name == context) else {
        refuse!("the kubeconfig has no context `{context}`; it has: {}", names.join(", "));
    };
    let cluster = named.context.as_ref().map(|it| &it.cluster);
    let mut clusters = kubeconfig.clusters.iter().filter(|it| Some(&it.name) == cluster);
    if clusters.any(|it| it.cluster.as_ref().is_some_and(|it| it.proxy_url.is_some())) {
        refuse!(
            "the context `{context}` needs a proxy; dump the cluster with kubectl, and import that with -f"
        );
    }
    let options = KubeConfigOptions { context: Some(context.to_owned()), ..Default::default() };
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &options)
        .await
        .map_err(|error| unusable(&error))?;
    config.proxy_url = None;
    Ok(kube::Client::try_from(config).map_err(|error| unusable(&error))?)
}

/// A page's token expires after a few minutes, so the list starts again, and the last time in one piece.
async fn list(
    client: &kube::Client,
    context: &str,
    kind: &Kind,
    dump: &mut Dump,
) -> anyhow::Result<()> {
    for limit in [Some(PAGE_SIZE), Some(PAGE_SIZE), None] {
        if read_pages(client, context, kind, limit, dump).await? == Listing::Done {
            return Ok(());
        }
        dump.forget(kind);
    }
    refuse!("cannot list {} in `{context}`: the list keeps expiring", kind.plural)
}

#[derive(PartialEq)]
enum Listing {
    Done,
    Expired,
}

async fn read_pages(
    client: &kube::Client,
    context: &str,
    kind: &Kind,
    limit: Option<u32>,
    dump: &mut Dump,
) -> anyhow::Result<Listing> {
    let (requests, plural) =
        (Request::new(DynamicObject::url_path(&api_resource(kind), None)), kind.plural);
    let mut params = ListParams { limit, ..ListParams::default() };
    loop {
        let request = client.request::<Value>(requests.list(&params)?);
        let answer = tokio::time::timeout(PAGE_TIMEOUT, request).await;
        let mut page =
            match answer.with_context(|| format!("`{context}` did not list {plural} in time"))? {
                Ok(page) => page,
                // The cluster has no such kind.
                Err(kube::Error::Api(status))
                    if status.code == 404 && params.continue_token.is_none() =>
                {
                    return Ok(Listing::Done);
                }
                Err(kube::Error::Api(status)) if status.code == 410 => return Ok(Listing::Expired),
                Err(kube::Error::Api(status)) if status.code == 403 && !kind.is_essential() => {
                    dump.deny(kind);
                    return Ok(Listing::Done);
                }
                Err(kube::Error::Api(status)) if [401, 403].contains(&status.code) => {
                    refuse!("`{context}` denies the list of {plural}: {}", status.message)
                }
                Err(error) => {
                    refuse!(
                        "cannot list {plural} in `{context}`: {}",
                        churnlab_runner::error_chain(&error)
                    )
                }
            };
        let items = page.get_mut("items").and_then(Value::as_array_mut);
        for item in items.into_iter().flatten().filter(|item| item.is_object()) {
            // The items of a list leave these out.
            item["apiVersion"] = kind.api_version.into();
            item["kind"] = kind.name.into();
            dump.add(context, item)?;
        }
        match page["metadata"]["continue"].as_str() {
            None | Some("") => return Ok(Listing::Done),
            Some(token) => params.continue_token = Some(token.to_owned()),
        }
    }
}

fn api_resource(kind: &Kind) -> ApiResource {
    let (group, version) = kind.api_version.split_once('/').unwrap_or(("", kind.api_version));
    ApiResource::from_gvk_with_plural(
        &GroupVersionKind::gvk(group, version, kind.name),
        kind.plural,
    )
}
