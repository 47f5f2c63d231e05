# The shards of a hunt, as an Indexed Job. See docs/nightly.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [job.yaml]
images:
  # Set newName to where your cluster can pull the image.
  - {name: churnlab, newName: churnlab, newTag: 0.1.0}
replacements:
  - source: {kind: Job, fieldPath: spec.completions}
    targets:
      - select: {kind: Job}
        fieldPaths:
          - spec.parallelism
          - spec.template.spec.containers.0.env.[name=SHARDS].value
        options: {create: true}
