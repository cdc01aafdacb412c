//! Compose files and Kubernetes manifests: an account for each model, summed over the containers that serve it.

use std::collections::{BTreeMap, BTreeSet};

use super::container::{Container, field};
use super::server::{self, PARALLELISM, Role};
use super::{container, scalar};
use crate::normalize::syntax::Value;
use crate::schema::Col;
use crate::schema::account::{Account, Basis, Gap};

/// What the objects around a container say about it.
#[derive(Clone)]
struct Workload {
    location: String,
    /// Unknown if an autoscaler or a variable sets it.
    replicas: Option<u64>,
    /// The pods of one replica.
    pods: Option<u64>,
    role: Option<Role>,
    model: Option<String>,
    hardware: Vec<String>,
}

/// `None` if the document is neither kind of file.
pub fn accounts(root: Value) -> Option<Vec<Account>> {
    let documents: Vec<Value> = if root.is_array() { root.children().collect() } else { vec![root] };
    let mut servers = Vec::new();
    if documents.iter().any(|document| document.has("kind") && document.has("apiversion")) {
        let is_scaled = documents.iter().any(|document| document.get("spec").has("scaletargetref"));
        for &document in &documents {
            let (kind, name) = (document.get("kind").text(), document.at("metadata/name").text());
            let replicas = (!is_scaled && kind != "DaemonSet").then_some(1);
            let location = crate::secrets::scrub(&format!("{kind} {name}"));
            let workload =
                Workload { location, replicas, pods: Some(1), role: None, model: None, hardware: Vec::new() };
            pods(document, workload, &mut servers);
        }
    } else if root.get("services").fields().any(|service| !field(service, "image").is_missing() || service.has("build"))
    {
        servers.extend(root.get("services").fields().filter_map(service));
    } else {
        return Some(scalings(&documents)).filter(|accounts| !accounts.is_empty());
    }
    if servers.is_empty() {
        return Some(scalings(&documents));
    }
    // What holds a GPU but shows neither a model nor an engine serves only if nothing else does.
    let is_known =
        |server: &Container| [Col::Model, Col::Framework].iter().any(|&col| server.account.get(col).is_some());
    let has_known = servers.iter().any(is_known);
    let mut deployments: BTreeMap<_, Vec<Container>> = BTreeMap::new();
    for server in servers.into_iter().filter(|server| is_known(server) || !has_known) {
        let said = |col| server.account.get(col).map(str::to_lowercase);
        deployments.entry((said(Col::Model), said(Col::Framework), server.profile.clone())).or_default().push(server);
    }
    Some(deployments.values().map(|servers| sum(servers)).collect())
}

/// The replicas that an autoscaler, a kustomization or a compose override sets for a server in another file.
fn scalings(documents: &[Value]) -> Vec<Account> {
    let mut counts = Vec::new();
    for document in documents {
        let (spec, services) = (document.get("spec"), document.get("services").fields());
        let bounds = ["minreplicas", "maxreplicas", "minreplicacount", "maxreplicacount"];
        counts.extend(bounds.iter().filter(|_| spec.has("scaletargetref")).map(|bound| spec.get(bound)));
        counts.extend(document.get("replicas").children().map(|entry| entry.get("count")));
        counts.extend(
            services.map(|service| service.any(&["deploy/replicas", "scale"])).filter(|own| count(*own) > Some(1)),
        );
    }
    let account = |value: Value| {
        let mut account = Account::new(Basis::Manifest);
        account.state(Col::Replicas, count(value)?, value.key());
        Some(account)
    };
    counts.into_iter().filter_map(account).collect()
}

fn service(service: Value) -> Option<Container> {
    let deploy = field(service, "deploy");
    let mut server = container::read(service, service.key(), &format!("services.{}", service.key()))?;
    let replicas = [deploy.get("replicas"), field(service, "scale")].into_iter().find(|value| !value.is_missing());
    server.replicas = replicas.map_or(Some(1), count);
    let devices = deploy.at("resources/reservations/devices/0");
    let listed: Vec<String> = devices.get("device_ids").children().filter_map(scalar).collect();
    if !listed.is_empty() {
        server.devices = listed.iter().flat_map(|ids| ids.split(',')).map(str::to_owned).collect();
    }
    let visible = count(devices.get("count"))
        .or(count(field(service, "gpus")))
        .or(Some(server.devices.len() as u64).filter(|gpus| *gpus > 0));
    // A container may see more GPUs than it uses.
    server.gpus = if server.states_parallelism {
        server.account.parallel_gpus()
    } else {
        visible.or(server.account.parallel_gpus())
    };
    server.profile = field(service, "profiles").first().text().to_owned();
    (server.is_server || visible.is_some()).then_some(server).filter(|server| server.replicas != Some(0))
}

fn pods(value: Value, mut workload: Workload, servers: &mut Vec<Container>) {
    let times =
        |known: Option<u64>, value: Value| if value.is_missing() { known } else { known?.checked_mul(count(value)?) };
    if value.folded_key() == "prefill" {
        (workload.replicas, workload.role) = (workload.replicas.map(|_| 1), Some(Role::Prefill));
    } else if value.has("prefill") || value.get("subcomponenttype").text() == "decode" {
        workload.role = Some(Role::Decode);
    } else if value.get("subcomponenttype").text() == "prefill" {
        workload.role = Some(Role::Prefill);
    }
    let is_scaled = value.has("maxreplicas") && count(value.get("maxreplicas")) != count(value.get("minreplicas"));
    workload.replicas = times(workload.replicas, value.any(&["replicas", "minreplicas"])).filter(|_| !is_scaled);
    workload.pods = times(workload.pods, value.any(&["multinode/nodecount", "leaderworkertemplate/size"]));
    workload.pods = workload.pods.filter(|_| !value.has("workerspec") && !value.has("worker"));
    workload.model = scalar(value.any(&["model/uri", "model/storageuri"])).or(workload.model);
    products(value.get("nodeselector"), &mut workload.hardware);
    products(value.at("affinity/nodeaffinity/requiredduringschedulingignoredduringexecution"), &mut workload.hardware);

    if value.has_any(&["image", "args", "resources"]) && !value.has("containers") {
        return servers.extend(pod(value, workload).filter(|server| server.replicas != Some(0)));
    }
    let is_other = |child: &Value| match child.folded_key() {
        "metadata" | "status" | "data" | "volumes" | "initcontainers" | "router" => true,
        // The leader has the command, and stands for all the pods of its group.
        "workertemplate" => value.has("leadertemplate"),
        _ => false,
    };
    for child in value.children().filter(|child| child.is_container() && !is_other(child)) {
        pods(child, workload.clone(), servers);
    }
}

fn pod(value: Value, Workload { location, replicas, pods, role, model, mut hardware }: Workload) -> Option<Container> {
    let inner = value.at("extrapodspec/maincontainer");
    let name = value.get("name").text();
    let mut server = container::read(
        if inner.is_object() { inner } else { value },
        if name.is_empty() { value.key() } else { name },
        &location,
    )?;
    let resources = || ["limits", "requests"].into_iter().flat_map(|kind| value.get("resources").get(kind).fields());
    let is_gpu =
        |resource: &Value| matches!(resource.key().rsplit('/').next(), Some("gpu" | "gaudi" | "tpu" | "i915" | "xe"));
    let (resource, is_sliced) =
        (resources().find(is_gpu), resources().any(|resource| resource.key().contains("/mig-")));
    let reserved = resource.and_then(count).filter(|gpus| *gpus > 0);
    if !server.is_server && reserved.is_none() {
        return None;
    }
    let (reserved, used) = (reserved.zip(pods).map(|(gpus, pods)| gpus * pods), server.account.parallel_gpus());
    (server.gpus, server.replicas) = match (reserved, used.filter(|_| server.states_parallelism)) {
        _ if is_sliced || pods.is_none() => (None, replicas),
        // The pods of a StatefulSet make one server between them.
        (Some(reserved), Some(used)) if replicas.is_some_and(|pods| pods * reserved == used) => (Some(used), Some(1)),
        (Some(reserved), Some(used)) if reserved != used => (None, replicas),
        _ => (reserved.or(used.filter(|_| resource.is_none() || server.states_parallelism)), replicas),
    };
    server.role = role.or(server.role);
    model.into_iter().for_each(|model| server::state(&mut server.account, Col::Model, &model, &location));
    products(value.at("extrapodspec/nodeselector"), &mut hardware);
    if let [name] = &hardware[..] {
        server::state(&mut server.account, Col::Hardware, name, &location);
    }
    Some(server)
}

/// The GPUs that a node selector or an affinity asks for.
fn products(value: Value, found: &mut Vec<String>) {
    let is_product = |label: &str| {
        ["gpu.product", "gpu.nvidia.com/model", "gke-accelerator", "gpu-name", "gpu.product-name"]
            .iter()
            .any(|end| label.ends_with(end))
    };
    if is_product(value.key()) {
        found.extend(scalar(value));
    } else if is_product(value.get("key").text()) && value.get("operator").text() == "In" {
        found.extend(value.get("values").children().filter_map(scalar));
    } else {
        value.children().for_each(|child| products(child, found));
    }
}

/// What all the servers of a model have in common, and their GPUs together.
fn sum(servers: &[Container]) -> Account {
    let first = &servers[0];
    let mut account = Account { basis: Basis::Manifest, port: None, ..first.account.clone() };
    account
        .statements
        .retain(|said| servers.iter().all(|server| server.account.get(said.dimension) == Some(&said.value)));
    account.aliases = servers.iter().flat_map(|server| server.account.aliases.clone()).collect();
    account.aliases.dedup();
    if first.gpus.is_some() && first.gpus != first.account.parallel_gpus() && !first.states_parallelism {
        account.retract(&PARALLELISM);
    }
    let gpus = |role: Option<Role>| -> Option<u64> {
        let chosen = servers.iter().filter(|server| role.is_none() || server.role == role);
        chosen.map(|server| server.gpus.filter(|_| server.account.gaps.is_empty())?.checked_mul(server.replicas?)).sum()
    };
    // Servers that are pinned to the same GPUs share them.
    let devices: BTreeSet<&String> = servers.iter().flat_map(|server| &server.devices).collect();
    let is_shared = servers.iter().all(|server| !server.devices.is_empty()) && gpus(None) > Some(devices.len() as u64);
    let total = if is_shared { Some(devices.len() as u64) } else { gpus(None) };
    let has_roles =
        [Role::Prefill, Role::Decode].iter().all(|&role| servers.iter().any(|server| server.role == Some(role)));
    let is_disaggregated = servers.iter().any(|server| server.role.is_some());
    let is_alike = servers.iter().all(|server| server.gpus == first.gpus) && !is_shared && !is_disaggregated;
    let replicas = servers.iter().map(|server| server.replicas).sum::<Option<u64>>().filter(|_| is_alike);

    let location = &first.location;
    let mut counts = vec![(Col::Replicas, replicas.filter(|_| total.is_some() || !first.states_parallelism))];
    if is_disaggregated {
        account.state(Col::Serving, "disagg", location);
    }
    if has_roles && !is_shared {
        counts.extend([(Col::PrefillGpus, gpus(Some(Role::Prefill))), (Col::DecodeGpus, gpus(Some(Role::Decode)))]);
    }
    // The other role may lie in another file.
    counts.push((
        Col::NumGpus,
        total.filter(|_| !is_disaggregated || has_roles || servers.len() > 1 && first.role == Some(Role::Either)),
    ));
    for (col, count) in counts {
        count.into_iter().for_each(|count| server::state(&mut account, col, &count.to_string(), location));
    }
    if account.get(Col::Replicas).is_none() {
        account.gaps.push(Gap::Replicas);
    }
    account
}

fn count(value: Value) -> Option<u64> {
    scalar(value)?.parse().ok().filter(|count| *count < 100_000)
}
