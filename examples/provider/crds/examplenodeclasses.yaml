apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: examplenodeclasses.example.churnlab.io
spec:
  group: example.churnlab.io
  names: {kind: ExampleNodeClass, listKind: ExampleNodeClassList, plural: examplenodeclasses, singular: examplenodeclass}
  scope: Cluster
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                image:
                  description: What new nodes boot. A change drifts the nodes that have another.
                  type: string
            status:
              type: object
              properties:
                conditions:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
