# The same Job, for the corpus. The image must hold every release that its scenarios name: see docs/nightly.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../hunt]
patches:
  - target: {kind: Job}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/args
        value: [scenario, run, upstream, aws]
