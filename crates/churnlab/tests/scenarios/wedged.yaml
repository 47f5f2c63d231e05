apiVersion: churnlab/v1
kind: Scenario
name: wedged
summary: kwok lives on, but none of its writes gets through. The run is as calm as its control, and must not pass.
karpenter: {version: v1.14.1}
cloud:
  flavors: [{name: small, price: 0.1, capacity: {cpu: 2, memory: 4Gi}}]
vars: {ACTION: Deny}
setup:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: wedge}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes/status]}]
      validations: [{expression: "false"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: wedge}
    spec: {policyName: wedge, validationActions: ["${ACTION}"]}
steps: [wait: 1m]
expect: {nodes.launched: 0}
variants:
  - {name: wedged}
  - {name: control, vars: {ACTION: Audit}}
