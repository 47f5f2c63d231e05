//! The CEL expressions that a class's `kubelet` may hold. This follows `pkg/cel` of the AWS provider v1.15.3.

use std::sync::Arc;

use cel::{Context, Program, Value, functions};
use churnlab_documents::Result;
use churnlab_documents::tree::Node;
use churnlab_k8s::labels::AWS_MEMORY;
use churnlab_k8s::{Quantity, amount};

use crate::Flavor;
use crate::reserve::mebibytes;

/// The parser recurses, and the provider's own examples take a line.
const LONGEST: usize = 1000;
const VARIABLES: [&str; 6] =
    ["vcpus", "memory_mib", "default_enis", "ips_per_eni", "max_pods", "instance_type"];

#[derive(Debug, Clone)]
pub(super) struct Expression(Arc<Program>);

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.0.expression() == other.0.expression()
    }
}

impl Expression {
    /// `plain` says what else the node could have been.
    pub(super) fn read(node: &Node, plain: &str) -> Result<Self> {
        let text = node.as_str().filter(|text| text.len() <= LONGEST);
        let program = text.and_then(|text| Program::compile(text).ok()).filter(|program| {
            let references = program.references();
            let names = references.variables();
            !names.is_empty() && names.iter().all(|name| VARIABLES.contains(name))
                || names.is_empty() && text.is_some_and(|it| it.contains([' ', '(']))
        });
        let wanted = format!("{plain}, or an expression in {}", VARIABLES.join(", "));
        program.map(|program| Self(Arc::new(program))).ok_or_else(|| node.expected(&wanted))
    }

    /// Gives None where the provider logs an error and goes without.
    pub(super) fn evaluate(&self, flavor: &Flavor, max_pods: Quantity) -> Option<u32> {
        let mut context = Context::default();
        context.add_function("min", functions::min).ok()?;
        context.add_function("max", functions::max).ok()?;
        let hardware = flavor.ec2?;
        let values: [Value; 6] = [
            (amount(&flavor.actual.capacity, "cpu").as_f64() as i64).into(),
            flavor.labels.get(AWS_MEMORY)?.parse::<i64>().ok()?.into(),
            i64::from(hardware.interfaces).into(),
            i64::from(hardware.addresses).into(),
            (max_pods.as_f64() as i64).into(),
            flavor.name.as_str().into(),
        ];
        for (name, value) in VARIABLES.into_iter().zip(values) {
            context.add_variable_from_value(name, value);
        }
        let result = self.0.execute(&context).ok()?;
        if let Value::Float(share) = result {
            return u32::try_from(share as i64).ok().filter(|_| share.is_finite());
        }
        let Value::Int(whole) = result else { return None };
        whole.try_into().ok()
    }

    /// The result counts millicores, MiB or GiB, and the first two are rounded up.
    pub(super) fn reserve(
        &self,
        resource: &str,
        flavor: &Flavor,
        max_pods: Quantity,
    ) -> Option<Quantity> {
        let result = u64::from(self.evaluate(flavor, max_pods)?);
        match resource {
            "cpu" => Some(Quantity::from_millis(result.next_multiple_of(10).into())),
            "memory" => Some(mebibytes(result.next_multiple_of(16) as i64)),
            "ephemeral-storage" => Some(mebibytes((result << 10) as i64)),
            _ => None,
        }
    }
}
