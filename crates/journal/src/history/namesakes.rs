//! A claim or a Node may take the name of one that is gone: random names meet now and then, and addresses are used again.

use super::RunHistory;

/// Gives a name that no object can have, and that `is_taken` does not know.
fn former(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut former = format!("{name}~");
    while is_taken(&former) {
        former.push('~');
    }
    former
}

impl RunHistory {
    /// Moves the record of a claim that is gone out of its name's way.
    pub(super) fn retire_claim(&mut self, name: &str) {
        let Some(gone) = self.claims.get(name).and_then(|claim| claim.gone) else { return };
        let former = former(name, |name| self.claims.contains_key(name));
        let Some(mut claim) = self.claims.remove(name) else { return };
        claim.state.name.clone_from(&former);
        self.claims.insert(former.clone(), claim);
        for (index, machine) in self.machines.iter_mut().enumerate() {
            if machine.instance.claim == name && machine.launched <= gone {
                machine.instance.claim.clone_from(&former);
                self.machine_by_claim.insert(former.clone(), index);
                self.machine_by_claim.retain(|claim, own| claim != name || *own != index);
            }
        }
    }

    /// Does the same for a Node that is gone, unless it is that of `instance` come back.
    pub(super) fn retire_node(&mut self, name: &str, instance: Option<&String>) {
        let earlier = self.nodes.get(name).filter(|node| node.state.instance.as_ref() != instance);
        let Some(gone) = earlier.and_then(|node| node.gone) else { return };
        let former = former(name, |name| self.nodes.contains_key(name));
        let Some(mut node) = self.nodes.remove(name) else { return };
        node.state.name.clone_from(&former);
        self.node_by_instance.extend(node.state.instance.clone().map(|id| (id, former.clone())));
        self.nodes.insert(former.clone(), node);
        let tenants = self.pods.values_mut().filter(|pod| pod.bound.is_some_and(|at| at <= gone));
        let places = tenants.map(|pod| &mut pod.state.node);
        for place in places.chain(
            self.claims
                .values_mut()
                .filter(|claim| claim.gone.is_some())
                .map(|claim| &mut claim.state.node),
        ) {
            if place.as_deref() == Some(name) {
                *place = Some(former.clone());
            }
        }
    }
}
